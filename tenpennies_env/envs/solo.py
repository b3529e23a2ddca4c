"""The Gymnasium environment: one seat, with agents in the others."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import DTypeLike, NDArray

from tenpennies_env.agents.by_name.names import GREEDY
from tenpennies_env.agents.by_name.resolver import Opponents, as_given, weighted
from tenpennies_env.agents.seats.driver import Driver
from tenpennies_env.core.observation.layout import check_observation_version
from tenpennies_env.core.observation.logs import checked_history
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.position import Position
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.envs.outer_wrappers import check_wrappers, with_maskable_hint
from tenpennies_env.envs.single_game import RENDER_MODES, SingleGame, position_option
from tenpennies_env.envs.spaces import (
    checked_dtype,
    one_seat_observation,
    one_seat_space,
    state_space,
)
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.older_releases import Upgradable
from tenpennies_env.records.view import View


class SoloEnv(Upgradable, gymnasium.Env[Any, Any]):
    """Ten Pennies for one learner. A step's reward is all that it was paid since it last acted.

    `info` holds the learner's `seat` and `action_mask`, and at a game's end everyone's `scores`.

    Args:
        opponents: An agent, or anything that `load_agent` takes, or a list of these: a pool,
            drawn from for each seat and game. A dict gives each a weight.
        seat: The learner's seat. None draws it anew for each game.
        observation_dtype: `"float32"`, which is safe to scale, or the smaller `"int8"`.
        history: With one, an observation is a dict of `observation` and `history`.

    The other arguments are those of `env`. `render_view="actor"` is the learner's view.
    """

    metadata: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012
    _history, _has_new_opponents = 0, False
    _chances: list[float] | None = None

    def __init__(
        self,
        players: int = Options.players,
        opponents: Opponents = GREEDY,
        *,
        seat: int | None = None,
        rounds: Sequence[int] = Options.rounds,
        pennies: int | None = Options.pennies,
        reshuffles: int = Options.reshuffles,
        decks: int | None = Options.decks,
        buy_own_discard: bool = Options.buy_own_discard,
        reward: str = "win",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        render_view: str | int = "all",
        observation_version: int = 1,
        observation_dtype: DTypeLike = "float32",
        history: int | None = None,
    ) -> None:
        check_observation_version(observation_version)
        self._dtype = checked_dtype(observation_dtype)
        self._history = checked_history(history)
        options = Options(players, rounds, pennies, reshuffles, decks, buy_own_discard)
        self._single = SingleGame(options, reward, on_illegal, render_mode, render_view)
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, players - 1)
        self.set_opponents(opponents)
        self._has_new_opponents = False
        self.render_mode = render_mode
        self.observation_space = one_seat_space(self._dtype, self._history)
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.state_space = state_space(self._dtype)
        self.seat = self._fixed_seat or 0
        self._driver: Driver | None = None
        self._unreported_reward = 0.0

    @property
    def opponents(self) -> Opponents:
        """As they were given. New ones sit down for the next game."""
        return as_given(self._opponents)

    @opponents.setter
    def opponents(self, opponents: Opponents) -> None:
        self.set_opponents(opponents)

    def set_opponents(self, opponents: Opponents) -> None:
        """The same as assigning `opponents`, for a vector's `env_method` or `call`."""
        pool, chances = weighted(opponents)
        for entrant in pool:
            entrant.require_seats(self._single.options.players - 1)
        self._pool, self._chances = pool, chances
        self._opponents, self._has_new_opponents = as_given(opponents), True

    @property
    def on_illegal(self) -> str:
        return "forfeit" if self._single.forfeits else "raise"

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a game, from the deal or `options["position"]`, and play up to the learner."""
        position = position_option(options)
        check_wrappers(self, self._has_new_opponents)
        self._has_new_opponents = False
        game = self._single.reset(seed, position)
        super().reset(seed=None if seed is None else int(seed))
        self._take_seats()
        while game.over:
            if position is not None:
                raise BadValueError(
                    f"from this position the game ends before seat {self.seat} acts"
                )
            # A one-round game can end before the learner's first decision.
            self._single.reset(None, None)
            self._take_seats()
        if self.render_mode == "human":
            self.render()
        return self._shown()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play the learner's action, and then the others' up to its next decision."""
        game = self._single.started_game()
        if self._driver is None or game.actor != self.seat:
            raise BadValueError("the game is over, closed, or an opponent failed: call reset()")
        try:
            self._step(action)
        except IllegalActionError as error:
            raise with_maskable_hint(error) from None
        self._play_opponents(self._driver)
        reward, self._unreported_reward = self._unreported_reward, 0.0
        observation, info = self._shown()
        if self.render_mode == "human":
            self.render()
        return observation, reward, game.over, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now, as MaskablePPO asks for them."""
        return self._single.started_game().observe()["action_mask"].view(np.bool_)

    def view(self) -> View:
        """All that the learner has seen of this game."""
        return self._single.move_log.view(self.seat)

    def state(self) -> NDArray[Any]:
        """The whole game as one vector, for centralised critics."""
        return self._single.started_game().state().astype(self._dtype, copy=False)

    def position(self) -> Position:
        """The whole game as plain JSON data, which `reset` can load."""
        return self._single.started_game().position()

    def render(self) -> Any:
        """The table as text (`"ansi"`) or an RGB array (`"rgb_array"`), or printed (`"human"`)."""
        names = [f"player_{seat}" for seat in range(self._single.options.players)]
        names[self.seat] = "learner"
        return self._single.render(self.render_mode, names, self.seat)

    def close(self) -> None:
        """Free the opponents for other tables. The game cannot go on without a `reset`."""
        if self._driver is not None:
            self._driver.leave()
        self._driver = None

    def _take_seats(self) -> None:
        players = self._single.options.players
        drawn_seat = int(self.np_random.integers(players))
        self.seat = drawn_seat if self._fixed_seat is None else self._fixed_seat
        picks = self.np_random.choice(len(self._pool), players, p=self._chances).tolist()
        by_seat = {seat: pick for seat, pick in enumerate(picks) if seat != self.seat}
        seeds = {}
        for pick in sorted(set(by_seat.values())):
            seed = int(self.np_random.integers(2**31))
            seats = [seat for seat in by_seat if by_seat[seat] == pick]
            # Copies that shared a seed would make the same random choices.
            for order, seat in enumerate(seats if self._pool[pick].remembers else seats[:1]):
                seeds[seat] = (seed + order) % 2**31
        self._unreported_reward = 0.0
        self.close()
        self._driver = Driver(self._single.game, move_logs={0: self._single.move_log})
        self._driver.seat({seat: self._pool[pick] for seat, pick in by_seat.items()}, seeds)
        self._play_opponents(self._driver)

    def _play_opponents(self, driver: Driver) -> None:
        driver.play(self._single.game, self._step)
        if self._single.game.over:
            self.close()

    def _step(self, action: int) -> None:
        rewards = self._single.step(action)
        if rewards is not None:
            self._unreported_reward += rewards[self.seat]

    def _shown(self) -> tuple[Any, dict[str, Any]]:
        game = self._single.game
        obs = game.observe(self.seat if game.over else None)
        info: dict[str, Any] = {"seat": self.seat, "action_mask": obs["action_mask"]}
        if game.over:
            info["scores"] = game.scores
        past = self._single.move_log.history(self.seat, self._history) if self._history else None
        return one_seat_observation(self.observation_space, obs["observation"], past), info
