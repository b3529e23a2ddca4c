"""A whole game from one seat's observation, with the hidden cards dealt at random."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tenpennies_env.core.game import Game
from tenpennies_env.core.observation.layout import OBSERVATION_SIZE, observation_blocks
from tenpennies_env.core.observation.reading import UPPER_BOUNDS
from tenpennies_env.core.rules.cards import (
    ALL_SUITS,
    CARDS,
    COPIES_IN_DECK,
    RANKS,
    SUITS,
    card_names,
    cards_of,
    counted_cards,
    counted_names,
    counts_of,
)
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SETS,
    CONTRACT_SIZE,
    IS_WILD_RANK,
    SMALLEST_SET,
    WILD_LIMIT,
    is_wild_in,
    wild_kinds,
)
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.position import POSITION_FORMAT, Position
from tenpennies_env.core.rules.state import PHASE_NAMES, PLAY, Integers
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.exceptions import BadTypeError, BadValueError

Blocks: TypeAlias = dict[str, Integers]


def sample_world(obs: Mapping[str, Any] | ArrayLike, seed: int | None = None) -> Game:
    """A game that the observer cannot tell from the real one. The observer is its seat 0.

    Cards seen bought stay with their buyers, and after a reshuffle the stock holds only cards that
    were seen going into it. All other hidden cards are dealt at random.

    Args:
        obs: Any seat's observation, as a dict or as its vector alone.
        seed: Decides the hidden cards and all later shuffles. None takes a fresh one.

    Raises:
        ValueError: No game gives this observation.
    """
    vector = _checked_vector(obs)
    random = np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))
    seen = observation_blocks(vector)
    try:
        game = Game(_options(seen), seed, _position(seen, random))
        game.set_totals(seen["paid"], seen["scores"])
        if not np.array_equal(rebuilt := game.observe(0)["observation"], vector):
            blocks = observation_blocks(rebuilt)
            name = next(name for name in seen if not np.array_equal(seen[name], blocks[name]))
            raise BadValueError(f"{name!r} contradicts the other blocks")
    except ValueError as error:
        reason = str(error).removeprefix("bad position: ")
        raise BadValueError(f"no game gives this observation: {reason}") from None
    return game


def _checked_vector(obs: Mapping[str, Any] | ArrayLike) -> Integers:
    vector = np.asarray(obs.get("observation") if isinstance(obs, Mapping) else obs)
    if vector.dtype.kind not in "iuf":
        raise BadTypeError("expected a dict with an 'observation', or that vector of numbers alone")
    if vector.shape != (OBSERVATION_SIZE,):
        raise BadValueError(
            f"an observation has {OBSERVATION_SIZE} values, not the shape {vector.shape}"
        )
    if not ((vector >= 0) & (vector <= UPPER_BOUNDS) & (vector == np.floor(vector))).all():
        raise BadValueError("this is not a Ten Pennies observation: a value is out of range")
    return vector.astype(np.int64)


def _options(seen: Blocks) -> Options:
    players, decks = int(seen["players"]), int(seen["decks"])
    return Options(
        players=players,
        rounds=(np.flatnonzero(seen["plays_round"]) + 1).tolist(),
        pennies=None if seen["unlimited_pennies"] else int(seen["penny_limit"]),
        reshuffles=int(seen["reshuffle_limit"]),
        decks=None if decks == Options(players).deck_count else decks,
        buy_own_discard=bool(seen["buy_own_discard"]),
    )


def _position(seen: Blocks, random: np.random.Generator) -> Position:
    players, round_number = int(seen["players"]), int(seen["round"].argmax()) + 1
    hands, stock = _deal_hidden_cards(seen, round_number, random)
    # The others saw the same reshuffle, and know their own draws from it.
    recycled = np.maximum(seen["recycled"] - hands, np.minimum(seen["recycled"], counts_of(stock)))
    recycled[0] = seen["recycled"]
    discarded = seen["discarded"][:players, :, None] >> np.arange(SUITS) & 1
    return {
        "format": POSITION_FORMAT,
        "round": round_number,
        "phase": PHASE_NAMES[seen["phase"].argmax()],
        **{key: int(seen[key]) for key in ("dealer", "turn", "actor", "reshuffles_used")},
        "hands": [counted_names(hand) for hand in hands],
        "stock": card_names(stock),
        "discards": card_names(_discard_pile(seen)),
        "sets": [
            {"owner": laid.owner, "cards": card_names(laid.naturals + laid.wilds)}
            for laid in _rebuild_sets(seen, round_number)
        ],
        "pennies": None if seen["unlimited_pennies"] else seen["pennies"][:players].tolist(),
        "paid": [0] * players,
        "scores": [0] * players,
        "known": [counted_names(counts) for counts in seen["known"][:players]],
        "discarded": [counted_names(suits.ravel()[:CARDS]) for suits in discarded],
        "recycled": [counted_names(counts) for counts in recycled],
    }


def _discard_pile(seen: Blocks) -> list[int]:
    """Only the top two cards can be bought, so the order of the rest means nothing."""
    rank_plus_one, suit = seen["second_discard"].tolist()
    on_top = [SUITS * (rank_plus_one - 1) + suit] if rank_plus_one else []
    on_top += counted_cards(seen["top_discard"])
    if max(on_top, default=0) >= CARDS or (counts_of(on_top) > seen["discards"]).any():
        raise BadValueError("the top discards are not in the discard pile")
    return counted_cards(seen["discards"] - counts_of(on_top)) + on_top


def _deal_hidden_cards(
    seen: Blocks, round_number: int, random: np.random.Generator
) -> tuple[Integers, list[int]]:
    """Every hand, as counts, and the stock."""
    players, turn, stock_size = int(seen["players"]), int(seen["turn"]), int(seen["stock_size"])
    hands = seen["known"][:players].copy()
    hands[0] = seen["hand"]
    unseen = seen["decks"] * COPIES_IN_DECK - hands.sum(axis=0) - seen["discards"] - seen["laid"]
    hidden = seen["hand_size"][:players] - hands.sum(axis=1)
    adds_up = hidden[0] == 0 and unseen.sum() == hidden.sum() + stock_size
    if not adds_up or min(unseen.min(), hidden.min()) < 0:
        raise BadValueError("its cards do not add up to the pack")

    is_laying = turn in range(1, players) and seen["phase"][PLAY]
    if is_laying and 0 < seen["sets_owned"][turn] < CONTRACT_SETS[round_number]:
        second_set = _rest_of_contract(seen, round_number, unseen, hidden[turn], random)
        hands[turn] += second_set
        unseen -= second_set
        hidden[turn] -= second_set.sum()

    # `recycled` is too small before any reshuffle, and in a position that was loaded without it.
    recycled = np.minimum(seen["recycled"], unseen)
    may_be_in_stock = recycled if recycled.sum() >= stock_size else unseen
    stock: list[int] = random.permutation(counted_cards(may_be_in_stock))[:stock_size].tolist()
    held = random.permutation(counted_cards(unseen - counts_of(stock)))
    for hand, cards in zip(hands, np.split(held, hidden.cumsum()[:-1]), strict=True):
        hand += counts_of(cards)
    return hands, stock


def _rest_of_contract(
    seen: Blocks, round_number: int, unseen: Integers, room: int, random: np.random.Generator
) -> Integers:
    """A player who has laid half a contract holds its other set: the hidden cards of one."""
    known, kinds = seen["known"][seen["turn"]], wild_kinds(round_number)
    recycled = np.minimum(seen["recycled"], unseen)
    wilds: list[int] = []
    for counts in (unseen - recycled, recycled):  # first those that cannot be in the stock
        wilds += random.permutation(np.repeat(kinds, counts[kinds])).tolist()
    known_wilds = known[kinds].sum()
    choices = []
    for rank in np.flatnonzero(~IS_WILD_RANK[round_number]).tolist():
        for suits in range(1, ALL_SUITS + 1):
            wilds_needed = CONTRACT_SIZE[round_number] - suits.bit_count()
            hidden_wilds = max(0, wilds_needed - known_wilds)
            if 0 <= wilds_needed <= WILD_LIMIT[round_number] and hidden_wilds <= len(wilds):
                naturals = [card for card in cards_of(rank, suits) if not known[card]]
                cards = counts_of(naturals + wilds[:hidden_wilds])
                if cards.sum() <= room and (cards <= unseen).all():
                    choices.append(cards)
    if not choices:
        raise BadValueError("the turn player has laid half a contract and cannot hold the rest")
    leave_a_stock = [
        cards
        for cards in choices
        if np.minimum(recycled, unseen - cards).sum() >= seen["stock_size"]
    ]
    choices = leave_a_stock or choices
    return choices[random.integers(len(choices))]


@dataclass
class _Set:
    owner: int
    rank: int
    smallest: int
    naturals: list[int] = field(default_factory=list)
    wilds: list[int] = field(default_factory=list)

    def surplus(self) -> int:
        return len(self.naturals) + len(self.wilds) - self.smallest


def _rebuild_sets(seen: Blocks, round_number: int) -> list[_Set]:
    """Valid sets with the observed counts. Any such sets allow exactly the same play."""
    sets = _empty_sets(seen, round_number)
    wilds = [card for card in counted_cards(seen["laid"]) if is_wild_in(round_number, card)]
    for rank in sorted({laid.rank for laid in sets}):
        of_rank = [laid for laid in sets if laid.rank == rank]
        for card in cards_of(rank, ALL_SUITS):
            for laid in sorted(of_rank, key=_Set.surplus)[: seen["laid"][card]]:
                laid.naturals.append(card)
        for _ in range(seen["wilds_on_rank"][rank]):
            with_room = [laid for laid in of_rank if len(laid.wilds) < WILD_LIMIT[round_number]]
            if not (with_room and wilds):
                raise BadValueError("its wilds do not fit its sets")
            min(with_room, key=_Set.surplus).wilds.append(wilds.pop())
    return sets


def _empty_sets(seen: Blocks, round_number: int) -> list[_Set]:
    """The contract sets, whose ranks are on record, and then the others with any owners."""
    sets: list[_Set] = []
    later_owners: list[int] = []
    later_ranks = seen["sets_of_rank"].copy()
    for seat, owned in enumerate(seen["sets_owned"][: seen["players"]].tolist()):
        in_contract = min(owned, CONTRACT_SETS[round_number])
        for rank in seen["contract_ranks"][seat, :in_contract].tolist():
            sets.append(_Set(seat, rank, CONTRACT_SIZE[round_number]))
            later_ranks[rank] -= 1
        later_owners += [seat] * (owned - in_contract)
    if later_ranks.min() < 0 or later_ranks.sum() != len(later_owners):
        raise BadValueError("its counts of sets by rank and by owner disagree")
    ranks = np.repeat(np.arange(RANKS), later_ranks).tolist()
    return sets + [_Set(*pair, SMALLEST_SET) for pair in zip(later_owners, ranks, strict=True)]
