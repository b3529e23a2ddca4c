"""A move in words, such as "buy", "d 10h" or "meld three sevens", as the actions that it may mean.

Every word must have its place in the grammar. So nothing that a writer added is passed over.
"""

import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from tenpennies_env.core.rules.actions import (
    BUY,
    DISCARD,
    DRAW,
    LAY_OFF,
    PASS,
    action_id,
    action_name,
    meld_cards,
)
from tenpennies_env.core.rules.cards import (
    ALL_SUITS,
    CARD_NAMES,
    JOKER,
    RANK_LABELS,
    RANK_NAMES,
    SUITS,
    card_id,
    card_names,
    cards_of,
)
from tenpennies_env.core.rules.contracts import is_wild_in, wild_kinds
from tenpennies_env.core.runtime.checks import suggestion
from tenpennies_env.core.view.fields import ViewFields, wilds_of_meld
from tenpennies_env.exceptions import BadValueError

MAX_MOVE = 1000
# A question mark is not among them: "buy?" is no decision.
_PUNCTUATION = re.compile(r"""[\s,_\-.!:;'"`*()\[\]\u2018\u2019\u201c\u201d\ufe0f\ufeff]+""")
_LEAD_IN = re.compile(
    r"^((so|therefore|ok|okay) )?"
    r"((#+ )?(my |the )?(final |best )?(move|answer|action|choice|decision) (is (to )?)?)?"
    r"(i (will |ll |would |d |should |a?m going to )?(choose (to )?|like to |play |go with )?)?",
    re.IGNORECASE,
)
_ORDER_WORD = re.compile(r"(?i)^(\W|(step|move|action) \d|first|then|next|now|also|and|let.s)*+")
# "Draw would waste the queen" speaks of a move, and does not ask for it.
_OF_A_MOVE = ("is", "would", "could", "or", "costs", "gives", "keeps", "means", "pile")
_SHORTHAND = {"b": "buy", "y": "buy", "yes": "buy", "p": "pass", "n": "pass", "no": "pass"}
_SHORTHAND |= {"m": "meld", "l": "lay", "d": "discard", "x": "discard"}
_LISTED_AS = {"pass": ("pass", "draw"), "lay down": ("meld", "lay")}
_VERBS = {
    "buy": "buy",
    "pass": "pass|decline",
    "draw": "draw",
    "meld": "meld|set",
    "lay down": "lay down",
    "lay": "lay off|layoff|lay",
    "discard": "discard|drop|throw away|throw",
}
_RANK_WORDS = "two three four five six seven eight nine ten jack queen king ace".split()  # noqa: SIM905
_RANKS = {
    word.lower(): rank
    for names in (_RANK_WORDS, RANK_NAMES, RANK_LABELS)
    for rank, word in enumerate(names)
}
_PLURALS = {f"{word}{'e' * (word == 'six')}s": rank for word, rank in _RANKS.items()}
_COUNTS = {"a": 1, "an": 1, "one": 1, "1": 1}
_COUNTS |= {word: rank + 2 for word, rank in _RANKS.items() if rank < 6}
# Only ASCII letters match, as Unicode's rules of case would take a dotless i for the one in "six".
_RANK = f"((?a:{'|'.join(_RANKS)}))"
_SUIT = "(?:(club|diamond|heart|spade)s?\\b|([♣♦♥♠♧♢♡♤]))"
# "A heart" and "two hearts" count cards, so these ranks need their "of".
_SPELT_CARD = re.compile(
    rf"\b(?!(?:a|two|three|four) (?!of)|[234] [cdhs]){_RANK} (?:of )?{_SUIT}", re.I
)
_OFFERED = "it|(this|that|offered|top)? ?(card|discard|offer)|this|that"
_AFTER_OFFER_VERBS = {
    "buy": rf"({_OFFERED}|a card|CARD)? ?(on offer|from discard( pile)?)?",
    "pass": rf"(on )?({_OFFERED}|CARD)?",
    "draw": r"(a card|card)?|((a|top|a new) )?(card )?(from )?(top )?(stock|deck)( pile)?",
}


def read_move(text: str, view: ViewFields) -> int:
    """The one action that all of these words mean."""
    if len(text := text.strip()) > MAX_MOVE:
        raise BadValueError(f"a move is a few words, and this one has {len(text):,} characters")
    found = _readings(text, view)
    legal = sorted({action_name(action) for action in found} & {*view.moves})
    if len(legal) > 1:
        raise BadValueError(f"that could be {legal[0]!r} or {legal[1]!r}: say which")
    return action_id(legal[0]) if legal else found[0]


def actions_begun(text: str, view: ViewFields) -> set[int]:
    """The move that a statement is, or else the legal ones that it may open with."""
    text = _ORDER_WORD.sub("", text[:MAX_MOVE])
    verb, words = split_verb(text)
    others = [word for word in words if not _cards_named(word)]
    is_for_later = view.phase == "offer" and verb not in _AFTER_OFFER_VERBS
    if is_for_later or not verb or text.endswith("?") or (others and others[0] in _OF_A_MOVE):
        return set()
    with contextlib.suppress(BadValueError):
        return {read_move(text, view)}
    ranks = {_PLURALS[word] for word in words if word in _PLURALS}
    ranks |= {
        card // SUITS for word in words if word not in ("a", "two") for card in _cards_named(word)
    }
    moves = [move for move in view.moves if move.startswith(_LISTED_AS.get(verb, verb))]
    if ranks and verb not in _AFTER_OFFER_VERBS:
        moves = [move for move in moves if card_id(move[-2:]) // SUITS in ranks]
    return set(map(action_id, moves))


def written_out(text: str, view: ViewFields) -> str:
    """Shorthand is a move only if it is all that was typed: after a question, "yes" is not."""
    found = re.fullmatch(r"\W*+(\w++)([\w ,]*+[^\w?]*+)", text[: MAX_MOVE + 1])
    if not found or len(text) > MAX_MOVE or (first := found[1].lower()) not in _SHORTHAND:
        return text
    is_draw = first == "d" and view.phase == "offer" and not split_verb(found[2])[1]
    return "draw" if is_draw else _SHORTHAND[first] + found[2]


def split_verb(text: str) -> tuple[str, list[str]]:
    """The move's verb, or nothing, and the words after it. Only a card's own name has capitals."""

    def short(card: re.Match[str]) -> str:
        return RANK_NAMES[_RANKS[card[1].lower()]] + (card[2] or card[3])[0].upper()

    # With a capital inside a sentence, or before a comma, it is no article.
    text = re.sub(r"(?<=\w )A(?= \w)|\ba(?=,)", "ace", text)
    text = _LEAD_IN.sub("", _PUNCTUATION.sub(" ", text).strip() + " ")
    words = _SPELT_CARD.sub(short, text).split()
    words = [word if re.fullmatch(".0?S", word) else word.lower() for word in words]
    plain = " ".join(word for word in words if word not in ("the", "my", "of"))
    for verb, forms in _VERBS.items():
        if found := re.match(rf"({forms})\b", plain):
            return verb, plain[found.end() :].split()
    return "", plain.split()


def _readings(text: str, view: ViewFields) -> list[int]:
    """One or two actions. They may be illegal, and the engine then gives the reason."""
    verb, words = split_verb(text)
    if not verb:
        if not words:
            raise BadValueError("an empty answer is not a move")
        first = words[0]
        hint = suggestion(first, list(_VERBS))
        hint = hint or " Moves start with buy, pass, draw, meld, lay off or discard."
        raise BadValueError(f"{first[:20]!r} is not a move.{hint}")
    if verb in _AFTER_OFFER_VERBS:
        return [_answer_to_offer(verb, words, view)]
    if verb == "meld":
        return _melds(words, view)
    if verb == "lay down":
        is_one_card = len(words) == 1 and len(_cards_named(words[0])) == 1
        return _melds(words, view) + ([LAY_OFF + card_id(words[0])] if is_one_card else [])
    if words[:1] in (["a"], ["an"]) and len(words) == 2:
        del words[0]
    if verb == "lay" and words[1:] == ["off"]:
        del words[1]
    if len(words) != 1:
        more = ": it goes to the oldest set that takes it, and 'meld' lays a new set"
        raise BadValueError(f"name one card, as in '{verb} 10h'{more * (verb == 'lay')}")
    cards = _held(_RANKS[words[0]], view) if words[0] in _RANKS else [card_id(words[0])]
    if len(cards) > 1:
        raise BadValueError(f"say which: {' or '.join(card_names(cards))}")
    return [(LAY_OFF if verb == "lay" else DISCARD) + cards[0]]


def _answer_to_offer(verb: str, words: list[str], view: ViewFields) -> int:
    if view.phase == "offer":
        offer = card_id(view.discards[-1])
        said = " ".join("CARD" if w != "a" and offer in _cards_named(w) else w for w in words)
        if not re.fullmatch(_AFTER_OFFER_VERBS[verb], said):
            raise BadValueError(
                f"the card on offer is {CARD_NAMES[offer]}, and it can only be bought: answer "
                f"'buy' for it, or '{view.moves[0]}' to go without it"
            )
    # Both words decline an offer, but only one's own turn brings a draw.
    return BUY if verb == "buy" else DRAW if verb == "draw" or "draw" in view.moves else PASS


def _cards_named(word: str) -> list[int]:
    """Those that a card's name or a rank's may stand for."""
    if word in _RANKS:
        return cards_of(_RANKS[word], ALL_SUITS)
    try:
        return [card_id(word)]
    except BadValueError:
        return []


def _held(rank: int, view: ViewFields) -> list[int]:
    cards = sorted({card for card in map(card_id, view.hand) if card // SUITS == rank})
    if not cards:
        raise BadValueError(f"there is no {RANK_LABELS[rank]} in your hand")
    return cards


def _melds(words: list[str], view: ViewFields) -> list[int]:
    said = re.sub(
        r"\b(a )?(new )?set\b|\b(and|with|using|plus|as (a )?wilds?)\b", " ", " ".join(words)
    )
    parts = list(_parts(re.sub(r"\b(a )?pair\b", "two", said).split(), view.round))
    wilds = [part for part in parts if is_wild_in(view.round, part.cards[0])]
    naturals = [part for part in parts if part not in wilds]
    if not naturals:
        raise BadValueError("a set needs a natural card: name one, as in 'meld 7' or 'meld 7c 7h'")
    if len({part.cards[0] // SUITS for part in naturals}) > 1:
        raise BadValueError("a set has one rank, and there are no runs: meld one set at a time")
    if len(naturals) > 1 or naturals[0].word not in _PLURALS or len(naturals[0].cards) > 1:
        return [_meld(naturals, wilds, view)]
    # Alone, "7s" is both the sevens and the seven of spades.
    sevens = _Part("", cards_of(naturals[0].cards[0] // SUITS, ALL_SUITS), None)
    found = [_meld([sevens], wilds, view)]
    with contextlib.suppress(BadValueError):
        found.append(_meld(naturals, wilds, view))
    return found


class _Part(NamedTuple):
    """Some words of a meld: the cards that fit them, and how many are meant, if that is said."""

    word: str
    cards: list[int]
    number: int | None


def _parts(words: list[str], round_number: int) -> Iterator[_Part]:
    wilds = wild_kinds(round_number)
    many = {word: cards_of(rank, ALL_SUITS) for word, rank in _PLURALS.items()}
    many |= {"jokers": [JOKER], "wilds": wilds}
    one = {word: _cards_named(word) for word in (*_RANKS, "joker", "jk")} | {"wild": wilds}
    while words:
        word, after = words.pop(0), "".join(words[:1]).lower()
        count = _COUNTS.get(word)
        if count and after != "a" and after in (counted := one if count == 1 else many):
            yield _Part(f"{word} {words.pop(0)}", counted[after], count)
        elif word in one or (word in many and not _cards_named(word)):
            yield _Part(word, (one | many)[word], None)
        else:
            yield _Part(word, [card_id(word)], None)


def _meld(naturals: list[_Part], wilds: list[_Part], view: ViewFields) -> int:
    """Suits that are left open are the first that will do. A rank alone is as many as can go."""
    rank = naturals[0].cards[0] // SUITS
    named = [part.cards[0] for part in naturals if len(part.cards) == 1]
    unsuited = sum(part.word in _RANKS for part in naturals)
    count = len(named) + unsuited if named or unsuited > 1 else None
    for stated in (part.number for part in naturals if part.number):
        if count not in (None, stated):
            raise BadValueError(f"that names both {stated} and {count} natural cards")
        count = stated
    cards = named
    if count != len(named):
        cards = named + [card for card in _held(rank, view) if card not in named]
    if len(cards) < (count or 0):
        raise BadValueError(f"your hand has no {count} different suits of {RANK_LABELS[rank]}")
    plainest = action_id(" ".join(["meld", *card_names(cards[:count])]))
    legal = [action_id(move) for move in view.moves if move.startswith(f"meld {RANK_NAMES[rank]}")]
    melds = [
        a for a in legal if count in (None, len(meld_cards(a))) and {*named} <= {*meld_cards(a)}
    ]
    melds.sort(key=lambda action: -len(meld_cards(action)))
    fitting = [action for action in melds if _are_among(wilds, wilds_of_meld(view, action))]
    if melds and not fitting:
        used = " ".join(card_names(wilds_of_meld(view, melds[0]))) or "no wild"
        raise BadValueError(
            f"'{action_name(melds[0])}' takes {used}, and not the wilds that you name: a new set "
            "has no card to spare, and the costliest wilds fill it up"
        )
    return fitting[0] if fitting else plainest


def _are_among(wanted: list[_Part], cards: list[int]) -> bool:
    for part in sorted(wanted, key=lambda part: len(part.cards)):
        fitting = [card for card in cards if card in part.cards][: part.number or 1]
        if len(fitting) < (part.number or 1):
            return False
        for card in fitting:
            cards.remove(card)
    return True
