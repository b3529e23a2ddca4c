"""What the two single-table environments share: a game, its illegal moves and its rendering."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np

from tenpennies_env.core.game import Game
from tenpennies_env.core.kernels import FORFEIT
from tenpennies_env.core.rules.options import OPTION_NAMES, Options
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.rules.scoring import reward_kind
from tenpennies_env.core.runtime.checks import misspelling_of, one_of, whole_number
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.older_releases import Upgradable
from tenpennies_env.records.move_log import MoveLog
from tenpennies_env.render.scene import scene_of
from tenpennies_env.render.text import Style, scene_text, terminal_style

RENDER_MODES = ("ansi", "human", "rgb_array")
_ARGUMENTS = (
    *OPTION_NAMES,
    *("position", "seed", "opponents", "seat", "reward", "on_illegal", "history"),
    *("observation_dtype", "observation_version", "render_mode", "render_view"),
)


class SingleGame(Upgradable):
    # From the first reset on. Where there may not have been one, use `started_game`.
    game: Game

    def __init__(
        self,
        options: Options,
        reward: str,
        on_illegal: str,
        render_mode: str | None,
        render_view: str | int,
    ) -> None:
        reward_kind(reward)
        self.options = options
        self._reward = reward
        self.forfeits = one_of("on_illegal", on_illegal, ("raise", "forfeit")) == "forfeit"
        if render_mode is not None:
            one_of("render_mode", render_mode, RENDER_MODES)
        if not isinstance(render_view, str):
            render_view = whole_number("render_view", render_view, 0, options.players - 1)
        elif render_view not in ("all", "actor"):
            raise BadValueError(
                f"render_view must be 'all', 'actor' or a seat's number, not {render_view!r}"
            )
        self._view = render_view

    def started_game(self) -> Game:
        if not hasattr(self, "game"):
            raise BadValueError("there is no game yet: call reset() first")
        return self.game

    def reset(self, seed: int | None, position: Any) -> Game:
        if hasattr(self, "game"):
            self.game.reset(seed, position)
        else:
            self.game = Game(self.options, seed, position, self._reward)
        self._move_log = MoveLog(self.game)
        return self.game

    def step(self, action: int) -> list[float] | None:
        try:
            rewards = self.game.step(action)
        except IllegalActionError:
            if not self.forfeits:
                raise
            rewards, action = self.game.forfeit(), FORFEIT
        self._move_log.moves.append(int(action))
        return rewards

    @property
    def move_log(self) -> MoveLog:
        self.started_game()
        return self._move_log

    def render(self, mode: str | None, names: Sequence[str], actor: int) -> Any:
        """Text, an image, or None once the text is printed. `actor` is whose view "actor" is."""
        if mode is None:
            gymnasium.logger.warn("render() does nothing: the environment has no render_mode")
            return None
        one_of("render_mode", mode, RENDER_MODES)
        view = self._view
        viewer = view if isinstance(view, int) else actor if view == "actor" else None
        scene = scene_of(self.move_log.view(viewer), names)
        if mode == "rgb_array":
            from tenpennies_env.render.picture import scene_picture

            return np.array(scene_picture(scene))
        if mode == "ansi":
            return scene_text(scene, Style())
        print(scene_text(scene, terminal_style()), end="\n\n")
        return None


def position_option(options: Mapping[str, Any] | None) -> Any:
    """The position in `reset`'s options, or None. PettingZoo requires that foreign keys pass."""
    if not isinstance(options, Mapping | None):
        raise BadTypeError(f"options must be a dict, not {type(options).__name__}")
    for key in (options or {}).keys() - {"position"}:
        if is_like_an_argument(str(key)):
            raise BadValueError(ignored_option(key))
        warnings.warn(ignored_option(key), stacklevel=3)
    return options.get("position") if options else None


def is_like_an_argument(name: str) -> bool:
    """Whether it is one of the environments' arguments, perhaps misspelt."""
    return misspelling_of(name, _ARGUMENTS) is not None


def ignored_option(key: object) -> str:
    return (
        f"the option {key!r} has no effect, as reset takes only 'position': give the game's "
        "arguments when the environment is made"
    )
