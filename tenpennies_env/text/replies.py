"""The one rule for replies: where the move stands. What stands there is read whole, or refused."""

import contextlib
import json
import re
import reprlib
from typing import Any

from tenpennies_env.core.rules.actions import DISCARD, MELD, action_id, action_name
from tenpennies_env.core.view.fields import ViewFields
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.text.typed_moves import actions_begun, read_move, split_verb, written_out

MAX_REPLY = 1_000_000
RULE = (
    "Give one move, alone on your last line. Or put it in your last <answer></answer>, your last "
    '\\boxed{}, or the "move" of a closing JSON object. Nothing in think tags is read.'
)

_THINK_TAG = re.compile(
    r"(?i)(?:</?(?:\w+:)?|\[/?(?=think\]))(think|thought|reason|scratchpad|analysis|reflection)"
    r"[^<>\]\n]{0,40}[>\]]"
)
# How each opens, and then its content with its end.
_WRAPPERS = {
    "answer tag": (r"(?i)<answer>", r"(?is)(.*?)</answer>"),
    "box": (r"\\boxed ?\{", r"((?:[^{}]|\{[^{}]*+\})*+)\}"),
}
_LATEX = re.compile(r"\\(boxed|text|math)[a-z]*|\\[\W_]|[{}$]")
_JSON_START = re.compile(r'\{\s*"')
_JSON_MOVE = re.compile(r'(?i)"(?:move|action)":\s*"([^"]*)')
_JSON_REMARK = re.compile(r"reason|why|think|thought|expla|rationale|analysis|comment|confidence")
_LIST_MARK = re.compile(r"^[\s*#(]*(\d+|[a-z])[.)]\**\s|^\s*[-*+\u2022]\s", re.I)
# The stops of "vs.", "e.g." and "..." end no sentence.
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!vs\.)(?<!\.\w\.)(?<!\.\.)[*`\"]*\s+")
_MOST_STATEMENTS = 200


def read_reply(text: str, view: ViewFields) -> int:
    """The one action that it means. If that is illegal, the engine gives the reason."""
    if len(text) > MAX_REPLY:
        raise BadValueError(f"a reply may have {MAX_REPLY:,} characters, not {len(text):,}")
    last_tags = {tag[1].lower(): tag for tag in _THINK_TAG.finditer(text)}.values()
    if any("/" not in tag[0] for tag in last_tags):
        raise BadValueError("the reasoning is unfinished: close its tag, and then give the move")
    # A chat template may have opened the tag, so all that comes before its end is reasoning.
    start = max((tag.end() for tag in last_tags), default=0)
    return _read(text[start:] if start else written_out(text, view), view)


def _read(text: str, view: ViewFields) -> int:
    for name, (opening, content) in _WRAPPERS.items():
        if parts := re.split(opening, text)[1:]:
            if not (last := re.match(content, parts[-1])):
                raise BadValueError(f"the {name} is unfinished: close it after the move")
            later = action = read_move(_LATEX.sub(" ", last[1]), view)
            earlier = [_LATEX.sub(" ", part).partition("<")[0] for part in parts[:-1]]
            _refuse_a_series(earlier, action, view)
            with contextlib.suppress(BadValueError):
                later = _read(parts[-1][last.end() :], view)
            if later != action and action_name(later) in view.moves:
                raise _two_moves(action_name(action), later)
            return action
    unfenced = text.rstrip().rstrip("`").rstrip()
    if _JSON_START.search(text) and (unfenced[-1] == "}" or text.rfind("{") > text.rfind("}")):
        action = read_move(_move_in_json(_closing_object(unfenced)), view)
        _refuse_a_series(_JSON_MOVE.findall(text)[:-1], action, view)
        return action
    return _read_last_line(text, view)


def _closing_object(text: str) -> list[tuple[str, Any]]:
    """Objects are followed from the first, so that a part of one never passes for the whole."""
    decoder, end = json.JSONDecoder(object_pairs_hook=list, strict=False), 0
    with contextlib.suppress(ValueError, RecursionError):
        while start := _JSON_START.search(text, end):
            if end and not text[end : start.start()].strip(", \r\n"):
                break
            fields, end = decoder.raw_decode(text, start.start())
            if end == len(text):
                return list(fields)
    raise BadValueError("the reply must end in one whole JSON object")


def _move_in_json(fields: list[tuple[str, Any]]) -> str:
    moves, cards = set(), []
    for key, value in fields:
        if key.lower() in ("move", "action"):
            moves.add(str(value))
        elif key.lower() in ("card", "cards"):
            cards += value if isinstance(value, list) else [value] * bool(value)
        elif not _JSON_REMARK.search(key.lower()):
            raise BadValueError(f'JSON takes a "move" and a "reason", but not {key[:20]!r}')
    if len(moves) != 1:
        raise BadValueError(f'JSON needs one "move", and this has {reprlib.repr(sorted(moves))}')
    move = moves.pop()
    if cards and split_verb(move)[1]:
        raise BadValueError('that names cards twice: give them all in the "move"')
    return " ".join([move, *map(str, cards)])


def _read_last_line(text: str, view: ViewFields) -> int:
    """Its last sentence is the move, unless that only ends a list of choices or a turn's plan."""
    lines = [line for line in text.splitlines() if re.search(r"[^\s`*_=-]", line)] or [""]
    *above, last = lines[-_MOST_STATEMENTS:]
    *beside, move = _sentences(last)
    try:
        action = read_move(move, view)
    except BadValueError as error:
        place = "the move comes last, and " if above or beside else ""
        raise BadValueError(f"{place}{error}") from None
    items = [_sentences(line)[0] for line in above if _LIST_MARK.match(line)]
    earlier = [*(sentence for line in above for sentence in _sentences(line)), *beside]
    if not any(action in actions_begun(item, view) for item in items):
        _refuse_a_series(earlier, action, view, only_plans=False)
    is_item = (above and _LIST_MARK.match(last)) or {"1.", "2."} <= {*last.split()}
    runs_on = above and above[-1].lower().rstrip(" *:").endswith((" not", " or", " and", " then"))
    if is_item or runs_on or last.rstrip(" *").endswith(":"):
        raise BadValueError("that is part of a list or sentence: end with one move on its own")
    if action >= DISCARD and _lays(view) and re.search(r"(?i)\b(meld|lay)", " ".join(beside)):
        raise BadValueError("that line speaks of laying too: give one move alone on a line")
    return action


def _sentences(line: str) -> list[str]:
    return _SENTENCE_END.split(_LIST_MARK.sub("", line).rstrip(' \t*`"'))


def _refuse_a_series(
    earlier: list[str], action: int, view: ViewFields, only_plans: bool = True
) -> None:
    """A turn's plan asks for its first lay, and two moves in a row ask for neither."""
    begun = [(words, actions_begun(words, view)) for words in earlier[-_MOST_STATEMENTS:]]
    lays = _lays(view)
    for words, actions in begun:
        if actions & lays:
            if action not in actions:
                raise _two_moves(words, action)
            return
    is_repeated = any(action in actions for _, actions in begun)
    if not only_plans and begun and begun[-1][1] and not is_repeated:
        raise _two_moves(begun[-1][0], action)


def _lays(view: ViewFields) -> set[int]:
    return {action for action in map(action_id, view.moves) if MELD <= action < DISCARD}


def _two_moves(first: str, second: int) -> BadValueError:
    return BadValueError(
        f"that is two moves, {first.strip()[:60]!r} and {action_name(second)!r}: give one"
    )
