"""The PettingZoo environment. It makes the usual wrappers' checks itself: they cost 20x."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NoReturn

from gymnasium import spaces
from numpy.typing import DTypeLike, NDArray
from pettingzoo import AECEnv

from tenpennies_env.core.game import Game
from tenpennies_env.core.observation.layout import Observation, check_observation_version
from tenpennies_env.core.observation.logs import checked_history
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.position import Position
from tenpennies_env.envs.single_game import RENDER_MODES, SingleGame, position_option
from tenpennies_env.envs.spaces import INT8, checked_dtype, masked_vector_space, state_space
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.older_releases import Upgradable
from tenpennies_env.records.view import View


class TenPenniesEnv(Upgradable, AECEnv):  # type: ignore[misc]
    """Ten Pennies as a PettingZoo AEC environment, with seats `player_0` and up.

    Args:
        players, rounds, pennies, reshuffles, decks, buy_own_discard: See `Options`.
        reward: `"win"`, `"score"` or `"money"`.
        on_illegal: `"raise"` leaves the game as it was; `"forfeit"` ends it against the offender.
        render_mode: `"ansi"`, `"human"`, `"rgb_array"` or None.
        render_view: Whose cards are shown: `"all"`, `"actor"` (the seat to act) or a seat's number.
        observation_version: The observation's layout. The default will always be 1.
        observation_dtype: `"int8"` or `"float32"`, for observations and `state()`.
        history: Up to 65,536. Each observation then has the seat's `view.array(history)` too.
    """

    _history = 0

    metadata: ClassVar[dict[str, Any]] = {
        "name": "tenpennies_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": 2,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        players: int = Options.players,
        rounds: Sequence[int] = Options.rounds,
        pennies: int | None = Options.pennies,
        reshuffles: int = Options.reshuffles,
        decks: int | None = Options.decks,
        buy_own_discard: bool = Options.buy_own_discard,
        reward: str = "win",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        *,
        render_view: str | int = "all",
        observation_version: int = 1,
        observation_dtype: DTypeLike = "int8",
        history: int | None = None,
    ) -> None:
        super().__init__()
        check_observation_version(observation_version)
        self._dtype = checked_dtype(observation_dtype)
        self._history = checked_history(history)
        options = Options(players, rounds, pennies, reshuffles, decks, buy_own_discard)
        self._single = SingleGame(options, reward, on_illegal, render_mode, render_view)
        self._calls = 0
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(options.players)]
        self.agents: list[str] = []
        self.observation_spaces = {
            name: masked_vector_space(self._dtype, self._history) for name in self.possible_agents
        }
        self.action_spaces = {name: spaces.Discrete(ACTIONS) for name in self.possible_agents}
        self.state_space = state_space(self._dtype)

    @property
    def game(self) -> Game:
        """A copy of the game as it stands, to search or experiment on."""
        return self._single.started_game().copy()

    @property
    def on_illegal(self) -> str:
        return "forfeit" if self._single.forfeits else "raise"

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[self.possible_agents[self._seat(agent)]]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[self.possible_agents[self._seat(agent)]]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a game: from the deal, or from `options["position"]`."""
        game = self._single.reset(seed, position_option(options))
        self._calls += 1
        self.agents = list(self.possible_agents)
        self.agent_selection = self.possible_agents[game.actor]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, game.over)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        self._rewards_are_zero = True
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        """Play the selected agent's action. Once the game is over, each agent steps with None."""
        if not self.agents:
            self._refuse()
        self._calls += 1
        game, agent = self._single.game, self.agent_selection
        if game.over or self.truncations[agent] or self.terminations[agent]:
            # If a wrapper has ended the game for this seat, the others cannot go on without it.
            for other in self.agents:
                self.truncations[other] |= not self.terminations[other]
            self._was_dead_step(action)
            return
        rewards = self._single.step(action)
        self._cumulative_rewards[agent] = 0.0
        self.agent_selection = self.possible_agents[game.actor]
        if rewards is not None:
            self.rewards = dict(zip(self.agents, rewards, strict=True))
            self._rewards_are_zero = False
            self._accumulate_rewards()
            if game.over:
                self.terminations = dict.fromkeys(self.agents, True)
        elif not self._rewards_are_zero:
            self.rewards = dict.fromkeys(self.agents, 0.0)
            self._rewards_are_zero = True
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        """What one seat can see, and its action mask."""
        game = self._single.game if self.agents else self._single.started_game()
        obs = game.observe(None if agent == self.possible_agents[game.actor] else self._seat(agent))
        if self._dtype is not INT8:
            obs["observation"] = obs["observation"].astype(self._dtype)
        if self._history:
            obs["history"] = self._single.move_log.history(self._seat(agent), self._history)
        return obs

    def last(
        self, observe: bool = True
    ) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        """The selected agent's observation, reward since its last action, endings and info."""
        if not self.agents:
            self._refuse()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """Yield the selected agent until all have left the game."""
        self._single.started_game()
        while self.agents and max_iter > 0:
            max_iter -= 1
            calls, seated = self._calls, len(self.agents)
            yield self.agent_selection
            if max_iter and calls == self._calls and seated == len(self.agents):
                raise BadValueError(
                    "each turn of a loop over agent_iter must call step() or reset()"
                )

    def view(self, agent: str | None = None) -> View:
        """All that one seat has seen of this game. The selected agent's by default."""
        move_log = self._single.move_log
        return move_log.view(self._seat(self.agent_selection if agent is None else agent))

    def state(self) -> NDArray[Any]:
        """The whole game as one vector, for centralised critics."""
        return self._single.started_game().state().astype(self._dtype, copy=False)

    def position(self) -> Position:
        """The whole game as plain JSON data, which `reset` can load."""
        return self._single.started_game().position()

    def render(self) -> Any:
        """The table as text (`"ansi"`) or an RGB array (`"rgb_array"`), or printed (`"human"`)."""
        actor = self._single.started_game().actor
        return self._single.render(self.render_mode, self.possible_agents, actor)

    def close(self) -> None:
        """There is nothing to release: rendering opens no window."""

    def _refuse(self) -> NoReturn:
        self._single.started_game()
        raise BadValueError("the game is over and every agent has left: call reset()")

    def _seat(self, agent: str) -> int:
        if agent not in self.possible_agents:
            raise BadValueError(f"{agent!r} is not at this table; it seats {self.possible_agents}")
        return self.possible_agents.index(agent)


# PettingZoo's two conventional names. There are no wrappers, so they are one thing.
env = raw_env = TenPenniesEnv
