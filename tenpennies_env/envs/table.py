"""What the two single-table environments share: a game, and the treatment of illegal moves."""

from collections.abc import Mapping
from typing import Any

from tenpennies_env.core.checks import one_of
from tenpennies_env.core.game import Game
from tenpennies_env.core.options import Options
from tenpennies_env.core.refusals import IllegalActionError
from tenpennies_env.core.scoring import reward_kind


def position_option(options: Mapping[str, Any] | None) -> Any:
    """The position in `reset`'s options, or None. PettingZoo has other keys ignored."""
    if not isinstance(options, Mapping | None):
        raise TypeError(f"options must be a dict, not {type(options).__name__}")
    return options.get("position") if options else None


class Table:
    def __init__(self, options: Options, reward: str, on_illegal: str) -> None:
        reward_kind(reward)
        self.options = options
        self._reward = reward
        self._forfeits = one_of("on_illegal", on_illegal, ("raise", "forfeit")) == "forfeit"
        self._game: Game | None = None

    @property
    def game(self) -> Game:
        if self._game is None:
            raise ValueError("there is no game yet: call reset() first")
        return self._game

    def reset(self, seed: int | None, position: Any) -> Game:
        if self._game is None:
            self._game = Game(self.options, seed, position, self._reward)
        else:
            self._game.reset(seed, position)
        return self._game

    def step(self, action: int) -> list[float] | None:
        try:
            return self.game.step(action)
        except IllegalActionError:
            if self._forfeits:
                return self.game._forfeit()
            raise
