"""Finding the move in a reply: alone, at the end of some reasoning, or in JSON."""

import contextlib
import json
import re

from tenpennies_env.core.rules.actions import action_id, action_name
from tenpennies_env.core.view.fields import ViewFields
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.text.typed_moves import readings, split_verb

MAX_REPLY, MAX_MOVE = 1_000_000, 1000
# A question mark is not among them: "buy?" is no decision.
_PUNCTUATION = re.compile(r"""[\s,_\-.!:;'"`*()\[\]\u2018\u2019\u201c\u201d\ufe0f]+""")
_LIST_MARK = re.compile(r"^\s*(\d+[.)]|[#>\u2022]+)\s")
_FENCE = re.compile(r"^\s*```\w*\s*$", re.MULTILINE)
# A sentence ends, or the last clause of one leads up to a move in bold or code marks.
_BREAK = re.compile(r"(?<=[.!?])[*`]*\s+|,\s+(?=[^,*`]*(?:\*\*|`)[^*`]+[*`.!]+$)")
_LEAD_IN = re.compile(
    r"^((so|therefore|ok|okay) )?"
    r"((my |the )?(final |best )?(move|answer|action|choice|decision) (is (to )?)?)?"
    r"(i (will |ll |would |d |should |a?m going to )?(choose (to )?|like to |play |go with )?)?",
    re.IGNORECASE,
)
# These mean a move only in a reply that is nothing else. After a question, "yes" could be anything.
_SHORTHAND = {"b": "buy", "y": "buy", "yes": "buy", "p": "pass", "n": "pass", "no": "pass"}
_SHORTHAND |= {"m": "meld", "l": "lay", "d": "discard", "x": "discard"}


def read_reply(text: str, view: ViewFields) -> int:
    """The one action that it means. If that is illegal, the engine gives the reason."""
    if len(text) > MAX_REPLY:
        raise BadValueError(f"a reply may have {MAX_REPLY:,} characters, not {len(text):,}")
    text = _FENCE.sub("", text).strip()
    lines = [_LIST_MARK.sub("", line) for line in (_move_in_json(text) or text).splitlines()]
    *above, last_line = [line for line in lines if _PUNCTUATION.sub("", line)] or [""]
    *before, move = [
        words for part in _BREAK.split(last_line.strip()) if (words := _plain(part))
    ] or [""]
    if len(move) > MAX_MOVE:
        raise BadValueError(f"a move is a few words, and this one has {len(move):,} characters")
    if not (above or before):
        move = _written_out(move, view)
    action = _only_reading(move, view)
    # A plan, or a list of choices, does not ask for its last move.
    for other in [*before, *(_plain(line[:MAX_MOVE]) for line in above[-1:])]:
        try:
            is_rival = _only_reading(other, view) != action
        except BadValueError:
            is_rival = other in before and split_verb(other)[0] not in ("", split_verb(move)[0])
        if is_rival:
            raise BadValueError(f"that is two moves, {other[:60]!r} and {move!r}: give one")
    return action


def starts_as_a_move(text: str, view: ViewFields) -> bool:
    return bool(split_verb(_written_out(_plain(text), view))[0])


def _move_in_json(text: str) -> str | None:
    starts = [found.start() for found in re.finditer("{", text)] if text.endswith("}") else []
    for start in starts[-20:]:
        with contextlib.suppress(json.JSONDecodeError, RecursionError):
            fields = json.loads(text[start:], object_pairs_hook=list)
            moves = {str(value) for key, value in fields if key.lower() in ("move", "action")}
            if len(moves) != 1:
                raise BadValueError(
                    f'JSON needs one "move", and this has {sorted(moves) or "none"}'
                )
            return moves.pop()
    return None


def _plain(sentence: str) -> str:
    return _LEAD_IN.sub("", _PUNCTUATION.sub(" ", sentence).strip() + " ").strip()


def _written_out(move: str, view: ViewFields) -> str:
    if move.lower() == "d" and view.phase == "offer":
        return "draw"
    first, _, rest = move.partition(" ")
    return f"{_SHORTHAND.get(first.lower(), first)} {rest}".strip()


def _only_reading(move: str, view: ViewFields) -> int:
    found = readings(move, view)
    legal = sorted({action_name(action) for action in found} & {*view.moves})
    if len(legal) > 1:
        raise BadValueError(f"that could be {legal[0]!r} or {legal[1]!r}: say which")
    return action_id(legal[0]) if legal else found[0]
