"""`tp.View`: all that one seat has seen. Agents, text and pictures are given nothing else."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.rules.actions import action_name
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.core.sampling import sample_world
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.records.events import event_array
from tenpennies_env.records.prompt import prompt
from tenpennies_env.records.replies import read_reply
from tenpennies_env.records.view_fields import ViewFields

VIEW_FORMAT = 1
MAX_ARRAY_LENGTH = 10_000_000


class View(ViewFields):
    """One seat's perfect recall of a game. It is a snapshot, and holds no hidden card."""

    def parse(self, text: str) -> int:
        """The legal action that some words mean, such as `"Discard the king of spades."`

        The move may end a longer reply, or be the `"move"` of a JSON object.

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
