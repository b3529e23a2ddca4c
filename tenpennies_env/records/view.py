"""`tp.View`: all that one seat has seen. Agents, text and pictures are given nothing else."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.rules.actions import action_name
from tenpennies_env.core.rules.cards import card_id
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.core.sampling import sample_world
from tenpennies_env.records.events import event_array
from tenpennies_env.records.prompt import prompt
from tenpennies_env.records.sight import Sight
from tenpennies_env.records.typed_moves import read_move

VIEW_FORMAT = 1
MAX_ARRAY_LENGTH = 10_000_000


class View(Sight):
    """One seat's perfect recall of a game. It is a snapshot, and holds no hidden card."""

    def parse(self, text: str) -> int:
        """The legal action that some words mean, such as `"Discard the king of spades."`

        Raises:
            IllegalActionError: They mean no move, or break a rule, which it names.
        """
        if not isinstance(text, str):
            raise TypeError(f"parse takes text, such as 'buy', not {type(text).__name__}")
        if not self.obs["action_mask"].any():
            raise IllegalActionError(
                "the game is over" if self.over else f"it is for player_{self.actor} to act"
            )
        legal = np.flatnonzero(self.obs["action_mask"]).tolist()
        hand = [card_id(card) for card in self.hand]
        offer = card_id(self.discards[-1]) if self.phase == "offer" else None
        try:
            action = read_move(text, hand, self.round, legal, offer)
        except ValueError as error:
            raise IllegalActionError(str(error)) from None
        if action not in legal:
            # Any game that looks the same from this seat refuses it for the same reason.
            reason = sample_world(self.obs, 0).refusal(action)
            raise IllegalActionError(reason or f"{action_name(action)} is not on offer")
        return action

    def text(self) -> str:
        """A prompt in plain ASCII: this round so far, the table, and the legal moves."""
        return prompt(self)

    def array(self, length: int | None = 512) -> NDArray[np.int16]:
        """The latest events as `[length, 4]`, with zeros after them. None gives all, unpadded.

        The columns are kind, seat, card and number.
        """
        if length is None:
            return event_array(self.events, self.observer, self.options.players)
        length = whole_number("length", length, 1, MAX_ARRAY_LENGTH)
        rows = event_array(self.events[-length:], self.observer, self.options.players)[-length:]
        return np.pad(rows, ((0, length - len(rows)), (0, 0)))

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data: every attribute but `obs`."""
        names = [part.name for part in dataclasses.fields(self) if part.name != "obs"]
        return {"format": VIEW_FORMAT} | {name: _plain(getattr(self, name)) for name in names}


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value
