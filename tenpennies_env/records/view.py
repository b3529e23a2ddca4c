"""`tp.View`: all that one seat has seen. Agents, text and pictures are given nothing else."""

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.observation.logs import as_array
from tenpennies_env.core.rules.actions import action_name
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.rules.state import Bytes, Integers
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.core.sampling import sample_world
from tenpennies_env.core.view.events import Recall, rows_of
from tenpennies_env.core.view.fields import ViewFields, table_fields
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.text.prompt import prompt
from tenpennies_env.text.replies import read_reply

VIEW_FORMAT = 1
MAX_ARRAY_LENGTH = 10_000_000
_FIELDS = tuple(part.name for part in dataclasses.fields(ViewFields))


class View(ViewFields):
    """One seat's perfect recall of a game. It is a snapshot, and holds no hidden card."""

    # The engine's views work out their other fields from these, when they are first asked for.
    _snapshot: Bytes
    _recall: Recall
    _rows: Integers

    if not TYPE_CHECKING:  # which would let any name pass

        def __getattr__(self, name: str) -> Any:
            held = vars(self)
            if name == "events" and "_recall" in held:
                held[name] = self._recall.events(self._rows)
            elif name in _FIELDS and "_snapshot" in held:
                held.update(table_fields(self._snapshot, self.seat))
            elif name == "_rows":
                return rows_of(self.events, self.seat or 0, self.options.players)
            return object.__getattribute__(self, name)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIELDS}

    def parse(self, text: str) -> int:
        """The legal action that some words mean, such as `"Discard the king of spades."`

        In a longer reply the move stands in the last answer tag, the last box, a closing JSON
        object, or else on the last line. Reasoning in think tags is never read.

        Raises:
            IllegalActionError: They mean no move, or two, or break a rule, which it names.
        """
        if not isinstance(text, str):
            raise BadTypeError(f"parse takes text, such as 'buy', not {type(text).__name__}")
        if not self.obs["action_mask"].any():
            raise IllegalActionError(
                "the game is over" if self.over else f"it is for player_{self.actor} to act"
            )
        try:
            action = read_reply(text, self)
        except BadValueError as error:
            raise IllegalActionError(str(error)) from None
        if not self.obs["action_mask"][action]:
            # Any game that looks the same from this seat refuses it for the same reason.
            reason = sample_world(self.obs, 0).refusal(action)
            raise IllegalActionError(reason or f"{action_name(action)} is not on offer")
        return action

    def text(self, since: int = 0) -> str:
        """A prompt in plain ASCII: this round so far, the table, and the legal moves.

        Args:
            since: To go on with a conversation, `len(events)` of the view that it last showed.
                The prompt then has only what is new, the hand and the legal moves.
        """
        return prompt(self, whole_number("since", since, 0, len(self.events)))

    def array(self, length: int | None = 512) -> NDArray[np.int16]:
        """The latest events as `[length, 4]`, with zeros after them. None gives all, unpadded.

        The columns are kind, seat, card and number.
        """
        if length is not None:
            length = whole_number("length", length, 1, MAX_ARRAY_LENGTH)
        array = as_array(self._rows, length or len(self._rows))
        if self.seat is None:
            seats = array[:, 1]
            seats[:] = (1 + (seats - 1 - self.actor) % self.options.players) * (seats > 0)
        return array

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data: every attribute but `obs`."""
        names = [name for name in _FIELDS if name != "obs"]
        return {"format": VIEW_FORMAT} | {name: _plain(getattr(self, name)) for name in names}


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value
