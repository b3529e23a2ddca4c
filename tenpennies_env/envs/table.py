"""What the two single-table environments share: a game, its illegal moves and its rendering."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np

from tenpennies_env.core.checks import one_of, whole_number
from tenpennies_env.core.game import Game
from tenpennies_env.core.options import Options
from tenpennies_env.core.refusals import IllegalActionError
from tenpennies_env.core.scoring import reward_kind
from tenpennies_env.render.chronicle import Chronicle
from tenpennies_env.render.scene import scene_of
from tenpennies_env.render.text import Style, scene_text, terminal_style

RENDER_MODES = ("ansi", "human", "rgb_array")


def position_option(options: Mapping[str, Any] | None) -> Any:
    """The position in `reset`'s options, or None. PettingZoo has other keys ignored."""
    if not isinstance(options, Mapping | None):
        raise TypeError(f"options must be a dict, not {type(options).__name__}")
    return options.get("position") if options else None


class Table:
    # What moves are played on: the game itself, or its chronicle if anyone is watching.
    mover: Game | Chronicle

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
        self._forfeits = one_of("on_illegal", on_illegal, ("raise", "forfeit")) == "forfeit"
        self._game: Game | None = None
        self._is_watched = render_mode is not None
        if self._is_watched:
            one_of("render_mode", render_mode, RENDER_MODES)
        if not isinstance(render_view, str):
            render_view = whole_number("render_view", render_view, 0, options.players - 1)
        elif render_view not in ("all", "actor"):
            raise ValueError(
                f"render_view must be 'all', 'actor' or a seat's number, not {render_view!r}"
            )
        self._view = render_view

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
        self.mover = Chronicle(self._game) if self._is_watched else self._game
        return self._game

    def step(self, action: int) -> list[float] | None:
        try:
            return self.mover.step(action)
        except IllegalActionError:
            if not self._forfeits:
                raise
        rewards = self.game._forfeit()
        if isinstance(self.mover, Chronicle):
            self.mover.note_forfeit()
        return rewards

    def render(self, mode: str | None, names: Sequence[str], actor: int) -> Any:
        """Text, an image, or None once the text is printed. `actor` is whose view "actor" is."""
        if mode is None:
            gymnasium.logger.warn("render() does nothing: the environment has no render_mode")
            return None
        one_of("render_mode", mode, RENDER_MODES)
        game = self.game
        if not isinstance(self.mover, Chronicle):
            # `render_mode` was set after the environment was made.
            self._is_watched, self.mover = True, Chronicle(game)
        view = self._view
        viewer = view if isinstance(view, int) else actor if view == "actor" else None
        scene = scene_of(self.mover, names, viewer)
        if mode == "rgb_array":
            from tenpennies_env.render.picture import scene_picture

            return np.array(scene_picture(scene))
        if mode == "ansi":
            return scene_text(scene, Style())
        print(scene_text(scene, terminal_style()), end="\n\n")
        return None
