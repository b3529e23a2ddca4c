"""Moves as people type them: "buy", "meld 7", "lay 7h", "discard ten of hearts"."""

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
from tenpennies_env.core.rules.cards import CARD_NAMES, RANK_NAMES, SUITS, card_id
from tenpennies_env.core.runtime.checks import suggestion
from tenpennies_env.render.scene import RANK_LABELS, Phrase, is_wild

COMMANDS = ("hint", "moves", "table", "scores", "help", "quit")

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
_SPELT_CARD = re.compile(r"(\w+) (?:of )?(club|diamond|heart|spade)s?\b")


def read_move(text: str, hand: Sequence[int], round_number: int, legal: Sequence[int]) -> int:
    """The action that the words mean. It may be illegal: the engine then gives the reason."""
    first, *words = _words(text)
    verb = _VERBS.get(first)
    if verb is None:
        hint = suggestion(first, [*_SYNONYMS, *COMMANDS]) or " Type 'help' to see them."
        raise ValueError(f"{first[:20]!r} is not a move.{hint}")
    if verb == "buy":
        return BUY
    if verb == "pass":
        return DRAW if DRAW in legal else PASS
    if verb == "draw" or (first == "d" and not words and BUY in legal):
        return DRAW
    if verb == "meld":
        return _meld(words, hand, round_number, legal)
    if len(words) != 1:
        raise ValueError(f"name one card, as in '{verb} 10h'")
    return (LAY_OFF if verb == "lay" else DISCARD) + _card(words[0], hand)


def move_phrase(action: int) -> Phrase:
    if action < MELD:
        return ({DRAW: "draw", PASS: "pass", BUY: "buy"}[action],)
    if action < LAY_OFF:
        return ("meld", *meld_cards(action))
    return ("lay off", action - LAY_OFF) if action < DISCARD else ("discard", action - DISCARD)


def _words(text: str) -> list[str]:
    def short(found: re.Match[str]) -> str:
        return RANK_NAMES[_RANKS[found[1]]] + found[2][0] if found[1] in _RANKS else found[0]

    words = re.sub(r"[\s,_-]+", " ", text.lower())
    return [w for w in _SPELT_CARD.sub(short, words).split() if w not in ("off", "the")] or [""]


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
    if not words:
        raise ValueError("name a rank or its cards, as in 'meld 7' or 'meld 7c 7h'")
    # Alone, "7s" is sevens and not the seven of spades.
    if len(words) == 1 and words[0].removesuffix("s") in _RANKS:
        words = [words[0].removesuffix("s")]
    ranks = {_RANKS[word] if word in _RANKS else card_id(word) // SUITS for word in words}
    # The engine picks a set's wilds, so any that are named are passed over.
    ranks = {rank for rank in ranks if not is_wild(round_number, SUITS * rank)}
    if len(ranks) != 1:
        raise ValueError("meld one set at a time, and name a rank that is not wild")
    (rank,) = ranks
    if any(_RANKS.get(word) == rank for word in words):
        cards = _held(rank, hand)
        melds = [a for a in legal if MELD <= a < LAY_OFF and meld_cards(a)[0] // SUITS == rank]
        if melds:
            return max(melds, key=lambda action: len(meld_cards(action)))
    else:
        cards = [card_id(word) for word in words if word not in _RANKS]
    return action_id("meld " + " ".join(CARD_NAMES[c] for c in cards if c // SUITS == rank))
