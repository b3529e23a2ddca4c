"""Moves as people and language models write them: "buy", "meld 7", "d 10h" or in whole words."""

import re
from collections.abc import Sequence

from tenpennies_env.core.rules.actions import (
    BUY,
    DISCARD,
    DRAW,
    LAY_OFF,
    MELD,
    PASS,
    action_id,
    meld_cards,
)
from tenpennies_env.core.rules.cards import (
    ALL_SUITS,
    CARD_NAMES,
    RANK_LABELS,
    RANK_NAMES,
    SUITS,
    card_id,
    cards_of,
)
from tenpennies_env.core.rules.contracts import is_wild_in
from tenpennies_env.core.runtime.checks import suggestion

MAX_LENGTH = 1000

_SYNONYMS = {
    "buy": ("b", "y", "yes"),
    "pass": ("p", "n", "no"),
    "draw": (),
    "meld": ("m", "set"),
    "lay": ("l", "layoff"),
    "discard": ("d", "x", "drop", "throw"),
}
_VERBS = {word: verb for verb, words in _SYNONYMS.items() for word in (verb, *words)}
_RANK_WORDS = "two three four five six seven eight nine ten jack queen king ace"
_RANKS = {
    word: rank
    for rank, name in enumerate(_RANK_WORDS.split())
    for word in (name, f"{name}s", f"{name}es", RANK_NAMES[rank].lower(), RANK_LABELS[rank].lower())
}
_COUNTS = {"two": 2, "three": 3, "four": 4}
_SPELT_CARD = re.compile(r"(\w+) (?:of )?(club|diamond|heart|spade)s?\b")
_SPACED_SUIT = re.compile(r" (?=[♣♦♥♠♧♢♡♤])")
# A question mark is not among them: "buy?" is no decision.
_PUNCTUATION = re.compile(r"""[\s,_\-.!:;'"`*()\[\]\u2018\u2019\u201c\u201d]+""")
_LEAD_IN = re.compile(
    r"^ ?((my |final )?(move|answer|action)( is)? )?"
    r"(i (will |ll |would |d )?(choose to |like to )?)?"
)
_FILLERS = ("off", "the", "my", "and", "with", "of")
# What may follow "draw", "pass" or "buy" and leave no doubt.
_OFFER_WORDS = ("a", "it", "card", "from", "stock", "on", "this", "that", "top", "discard", "offer")


def read_move(
    text: str, hand: Sequence[int], round_number: int, legal: Sequence[int], offer: int | None
) -> int:
    """The action that the words mean. It may be illegal: the engine then gives the reason."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a move is a few words, and this text has {len(text):,} characters")
    first, *words = _words(text)
    verb = _VERBS.get(first)
    if verb is None:
        hint = suggestion(first, list(_SYNONYMS))
        hint = hint or " Moves start with buy, pass, draw, meld, lay or discard."
        raise ValueError(f"{first[:20]!r} is not a move.{hint}")
    if first == "d" and not words and BUY in legal:
        return DRAW
    if verb in ("buy", "pass", "draw"):
        _check_offer(verb, words, offer)
        # Both words decline an offer, but only one's own turn brings a draw.
        return BUY if verb == "buy" else DRAW if verb == "draw" or DRAW in legal else PASS
    if verb == "meld" or (verb == "lay" and words[:1] == ["down"]):
        return _meld(words[verb == "lay" :], hand, round_number, legal)
    if words[:1] in (["a"], ["an"]) and len(words) == 2:
        del words[0]
    if len(words) != 1:
        more = ": it goes to the oldest set that takes it, and 'meld' lays a new set" * (
            verb == "lay"
        )
        raise ValueError(f"name one card, as in '{verb} 10h'{more}")
    return (LAY_OFF if verb == "lay" else DISCARD) + _card(words[0], hand)


def has_verb(text: str) -> bool:
    """Whether the words start as a move does."""
    return _words(text)[0] in _VERBS


def _words(text: str) -> list[str]:
    def short(found: re.Match[str]) -> str:
        return RANK_NAMES[_RANKS[found[1]]] + found[2][0] if found[1] in _RANKS else found[0]

    plain = _LEAD_IN.sub("", _SPACED_SUIT.sub("", _PUNCTUATION.sub(" ", text.lower())))
    return [word for word in _SPELT_CARD.sub(short, plain).split() if word not in _FILLERS] or [""]


def _check_offer(verb: str, words: list[str], offer: int | None) -> None:
    """Refuse "buy 7h" when another card is on offer, and "buy or pass"."""
    if offer is None:
        return
    if verb == "draw" and any(
        word in ("discard", "offer") or _cards_named(word) for word in words if word != "a"
    ):
        raise ValueError("a discard can only be bought: answer 'buy', or 'draw' for the stock")
    if any(word not in _OFFER_WORDS and offer not in _cards_named(word) for word in words):
        raise ValueError(
            f"the card on offer is {CARD_NAMES[offer]}, and '{verb}' needs no more words"
        )


def _cards_named(word: str) -> list[int]:
    if word in _RANKS:
        return cards_of(_RANKS[word], ALL_SUITS)
    try:
        return [card_id(word)]
    except ValueError:
        return []


def _held(rank: int, hand: Sequence[int]) -> list[int]:
    cards = sorted({card for card in hand if card // SUITS == rank})
    if not cards:
        raise ValueError(f"there is no {RANK_LABELS[rank]} in your hand")
    return cards


def _card(word: str, hand: Sequence[int]) -> int:
    """A card by its name, or by its rank if that leaves no doubt."""
    if word not in _RANKS:
        return card_id(word)
    cards = _held(_RANKS[word], hand)
    if len(cards) > 1:
        raise ValueError(f"say which: {' or '.join(CARD_NAMES[card] for card in cards)}")
    return cards[0]


def _meld(words: list[str], hand: Sequence[int], round_number: int, legal: Sequence[int]) -> int:
    words = words[2:] if words[:2] == ["a", "set"] else words
    words = [word for word in words if word not in ("set", "wild", "wilds", "jokers")]
    if words[-2:] == ["a", "joker"]:
        del words[-2]
    if not words:
        raise ValueError("name a rank or its cards, as in 'meld 7' or 'meld 7c 7h'")
    if len(words) == 2 and words[0] in _COUNTS and words[1][:-1] in _RANKS and words[1][-1] == "s":
        words = [words[1][:-1]] * _COUNTS[words[0]]
    # Alone, "7s" is sevens and not the seven of spades.
    if len(words) == 1 and words[0].removesuffix("s") in _RANKS:
        words = [words[0].removesuffix("s")]
    ranks = {_RANKS[word] if word in _RANKS else card_id(word) // SUITS for word in words}
    # The engine picks a set's wilds, so any that are named are passed over.
    ranks = {rank for rank in ranks if not is_wild_in(round_number, SUITS * rank)}
    if not ranks:
        raise ValueError("a set needs a natural card, so name a rank that is not wild")
    if len(ranks) > 1:
        raise ValueError("a set has one rank, and there are no runs: meld one set at a time")
    (rank,) = ranks
    cards = [card_id(word) for word in words if word not in _RANKS]
    cards = [card for card in cards if card // SUITS == rank]
    if unsuited := sum(_RANKS.get(word) == rank for word in words):
        others = [card for card in _held(rank, hand) if card not in cards]
        # A rank alone is as many of it as can be laid.
        count = None if (unsuited, cards) == (1, []) else len(cards) + unsuited
        if len(others) < unsuited:
            raise ValueError(f"your hand has no {count} different suits of {RANK_LABELS[rank]}")
        melds = [a for a in legal if MELD <= a < LAY_OFF and meld_cards(a)[0] // SUITS == rank]
        melds = [
            a
            for a in melds
            if count in (None, len(meld_cards(a))) and set(cards) <= set(meld_cards(a))
        ]
        if melds:
            return max(melds, key=lambda action: len(meld_cards(action)))
        cards += others[: count and unsuited]
    return action_id("meld " + " ".join(CARD_NAMES[card] for card in cards))
