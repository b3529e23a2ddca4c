"""The Gymnasium environment: one seat, with agents in the others."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tenpennies_env.agents.loading import Opponents, opponent_pool
from tenpennies_env.agents.protocol import Agent, reset_agent
from tenpennies_env.core.actions import ACTIONS
from tenpennies_env.core.checks import whole_number
from tenpennies_env.core.layout import check_observation_version
from tenpennies_env.core.options import ALL_ROUNDS, Options
from tenpennies_env.core.position import Position
from tenpennies_env.core.state import Bytes
from tenpennies_env.envs.spaces import state_space, vector_space
from tenpennies_env.envs.table import RENDER_MODES, Table, position_option


class SoloEnv(gymnasium.Env[Bytes, Any]):
    """Ten Pennies for one learner. A step's reward is all that it was paid since it last acted.

    `info` holds the learner's `seat`, and at the end of a game everyone's `scores`.

    Args:
        opponents: An agent, or anything that `load_agent` takes, or a list of these: a pool,
            drawn from for each seat and game.
        seat: The learner's seat. None draws it anew for each game.

    The other arguments are those of `env`. `render_view="actor"` is the learner's view.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        players: int = 4,
        opponents: Opponents = "greedy",
        *,
        seat: int | None = None,
        rounds: Sequence[int] = ALL_ROUNDS,
        pennies: int | None = 10,
        reshuffles: int = 3,
        decks: int | None = None,
        buy_own_discard: bool = True,
        reward: str = "win",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        render_view: str | int = "all",
        observation_version: int = 1,
    ) -> None:
        check_observation_version(observation_version)
        options = Options(players, rounds, pennies, reshuffles, decks, buy_own_discard)
        self._table = Table(options, reward, on_illegal, render_mode, render_view)
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, players - 1)
        self._pool = opponent_pool(opponents)
        self.render_mode = render_mode
        self.observation_space = vector_space()
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.state_space = state_space()
        self.seat = self._fixed_seat or 0
        self._seated: list[Agent] = []
        self._unreported_reward = 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Bytes, dict[str, Any]]:
        """Start a game, from the deal or `options["position"]`, and play up to the learner."""
        position = position_option(options)
        game = self._table.reset(seed, position)
        super().reset(seed=None if seed is None else int(seed))
        self._take_seats()
        while game.over:
            if position is not None:
                raise ValueError(f"from this position the game ends before seat {self.seat} acts")
            # A one-round game can end before the learner's first decision.
            self._table.reset(None, None)
            self._take_seats()
        if self.render_mode == "human":
            self.render()
        return self._observation(), {"seat": self.seat}

    def step(self, action: Any) -> tuple[Bytes, float, bool, bool, dict[str, Any]]:
        """Play the learner's action, and then the others' up to its next decision."""
        game = self._table.game
        if game.over or game.actor != self.seat:
            raise ValueError("the game is over, or an opponent failed in it: call reset()")
        self._collect(self._table.step(action))
        self._play_opponents()
        reward, self._unreported_reward = self._unreported_reward, 0.0
        info: dict[str, Any] = {"seat": self.seat}
        if game.over:
            info["scores"] = game.scores
        if self.render_mode == "human":
            self.render()
        return self._observation(), reward, game.over, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now, as MaskablePPO asks for them."""
        return self._table.game.observe()["action_mask"].view(np.bool_)

    def state(self) -> Bytes:
        """The whole game as one vector, for centralised critics."""
        return self._table.game.state()

    def position(self) -> Position:
        """The whole game as plain JSON data, which `reset` can load."""
        return self._table.game.position()

    def render(self) -> Any:
        """The table as text (`"ansi"`) or an RGB array (`"rgb_array"`), or printed (`"human"`)."""
        names = [f"player_{seat}" for seat in range(self._table.options.players)]
        names[self.seat] = "learner"
        return self._table.render(self.render_mode, names, self.seat)

    def _take_seats(self) -> None:
        players = self._table.options.players
        drawn_seat = int(self.np_random.integers(players))
        self.seat = drawn_seat if self._fixed_seat is None else self._fixed_seat
        picks = self.np_random.integers(len(self._pool), size=players).tolist()
        self._seated = [self._pool[pick] for pick in picks]
        for pick in sorted({pick for seat, pick in enumerate(picks) if seat != self.seat}):
            reset_agent(self._pool[pick], int(self.np_random.integers(2**31)))
        self._unreported_reward = 0.0
        self._play_opponents()

    def _play_opponents(self) -> None:
        game = self._table.game
        while game.actor != self.seat and not game.over:
            opponent = self._seated[game.actor]
            action = opponent.act(game.observe())
            try:
                self._collect(self._table.mover.step(action))
            except (TypeError, ValueError) as error:
                raise type(error)(f"opponent {type(opponent).__name__}: {error}") from None

    def _collect(self, rewards: list[float] | None) -> None:
        if rewards is not None:
            self._unreported_reward += rewards[self.seat]

    def _observation(self) -> Bytes:
        game = self._table.game
        return game.observe(self.seat if game.over else None)["observation"]
