"""The base of the package's own agents."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from tenpennies_env.agents.checked_inputs import checked_histories, checked_row, checked_rows
from tenpennies_env.core.observation.layout import GAME_OVER_AT, Observation
from tenpennies_env.core.observation.reading import keep_to_masks
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.exceptions import BadTypeError


class BuiltInAgent(ABC):
    """Checks the input, owns a random generator, and leaves the choice to a subclass.

    Attributes:
        name: In results.
        history: If it is not 0, `_choose` takes histories of that length too.
        gains_from_batches: False if many rows at once are no quicker than one by one.
        play_may_change: Its name does not fix its play, so results record its checksum.
    """

    name: str
    history = 0
    gains_from_batches = True
    play_may_change = False

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)
        # It would inherit a `reset` and a `history` that know nothing of its own methods.
        if cls.act is not BuiltInAgent.act or cls.act_batch is not BuiltInAgent.act_batch:
            raise BadTypeError(
                "a built-in agent's act cannot be overridden: wrap it in your own class"
            )

    def __init__(self, seed: int | None = None) -> None:
        self.reset(seed)

    def _what_decides(self) -> list[Any]:
        """The numbers and arrays, besides its class and its seed, that its play depends on."""
        return []

    def _runs_users_code(self) -> bool:
        return not type(self).__module__.startswith("tenpennies_env.")

    def reset(self, seed: int | None = None) -> None:
        """Seed the agent's own random choices."""
        self._random = np.random.default_rng(
            None if seed is None else whole_number("seed", seed, 0)
        )

    def act(self, obs: Observation, /) -> int:
        """Choose a legal action, or 0 if the game is over."""
        return self._act(obs)

    def _act(self, obs: Observation) -> int:
        observations, masks = checked_row(obs)
        if observations[0, GAME_OVER_AT]:
            return int(masks.argmax())
        action = self._choose(observations, masks, *self._history_in(obs))[0]
        # A caller may have narrowed the mask past what a script would play.
        return int(action if masks[0, action] else masks.argmax())

    def _history_in(self, obs: Mapping[str, Any]) -> list[Any]:
        if not self.history:
            return []
        return checked_histories([obs["history"]] if "history" in obs else None, 1, self.history)

    def act_batch(
        self, observations: ArrayLike, masks: ArrayLike, histories: ArrayLike | None = None
    ) -> Integers:
        """Choose a legal action for each row, and 0 for a game that is over.

        Gymnasium's vectors show a finished game for one step, and ignore the action for it.
        """
        rows, legal = checked_rows(observations, masks)
        past = checked_histories(histories, len(rows), self.history)
        if not np.count_nonzero(rows[:, GAME_OVER_AT]):  # `any` takes four times as long
            actions = self._choose(rows, legal, *past)
        else:
            actions, playing = np.zeros(len(rows), np.int64), rows[:, GAME_OVER_AT] == 0
            actions[playing] = self._choose(*(part[playing] for part in (rows, legal, *past)))
        keep_to_masks(legal, actions)
        return actions

    if TYPE_CHECKING:  # networks have these, and only a name tells which agent `load_agent` gives

        def probabilities(self, obs: Observation, *, spread: bool = False) -> Floats: ...
        def assess(
            self, observations: ArrayLike, masks: ArrayLike, histories: ArrayLike | None = None
        ) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def _choose(self, observations: Bytes, masks: Bytes) -> Integers:
        """Choose for contiguous rows that the engine wrote, or that have been checked."""
