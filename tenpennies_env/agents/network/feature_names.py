"""The name and meaning of each feature, in order. The manual's tables are made from these."""

from typing import NamedTuple


class Figure(NamedTuple):
    """One figure, or a run of `size` flags."""

    name: str
    meaning: str
    size: int = 1


RANK_FIGURES = (
    Figure(
        "length_over",
        "The *length*, suits held or for a wild rank cards held, is over 0, 1, 2, 3.",
        4,
    ),
    Figure("duplicates", "(Cards held - length) / 2."),
    Figure("two_doubled", "At least two suits are held twice or more."),
    Figure("points", "A card's points / 20."),
    Figure("is_wild", "The rank is wild in this round."),
    Figure("live_suits", "Wanted suits that have an unseen copy / 4."),
    Figure("wanted_unseen", "Unseen copies of wanted suits / (2 * decks)."),
    Figure("wanted_draws", "10 * the chance of drawing a wanted suit."),
    Figure("in_discards", "Cards in the discard pile / (2 * decks)."),
    Figure("open_places", "Open places for natural cards in the sets / 2."),
    Figure("layable", "Held cards that have an open place / 2."),
    Figure("layable_draws", "10 * the chance of drawing a card that would have one."),
    Figure("in_other_hands", "Unseen copies that are not drawable / (2 * decks)."),
    Figure(
        "short", "Cards that a new set lacks, with the hand's wilds / 3. It is 0 for a wild rank."
    ),
    Figure("makes_set", "It lacks none, and has a natural card."),
    Figure("one_short", "It lacks one."),
    Figure(
        "can_make_set", "Suits held, live suits and the round's wild limit add up to a new set."
    ),
    Figure("on_top", "The top discard is of this rank."),
    Figure("top_is_new", "It is, and that card is not held."),
    Figure("top_is_layable", "It is, and that card would have an open place."),
    Figure("under_top", "The card under it is of this rank."),
    Figure("own_bought", "Cards that the observer was seen to buy, and still holds."),
    Figure("own_discarded", "Suits that the observer has discarded in this round / 2."),
    Figure("left_bought", "As `own_bought`, for the player on the left."),
    Figure("left_discarded", "As `own_discarded`, for that player."),
    Figure("right_bought", "As `own_bought`, for the player on the right."),
    Figure("right_discarded", "As `own_discarded`, for that player."),
    Figure("most_bought", "The most that any other player who is not down has bought."),
    Figure("share_discarded", "The share of the other players who have discarded the rank."),
)

_GAME = (
    Figure("round", "The round, one-hot.", 7),
    Figure("to_come", "Which of rounds 1 to 7 are still to come.", 7),
    Figure("later_rounds", "Their number / 6."),
    Figure("is_offer", "The discard is on offer."),
    Figure("own_turn", "It is the observer's turn."),
    Figure("turns_to_wait", "Turns until it is / 4."),
    Figure("heads_up", "There are two players."),
    Figure("players", "Players / 8."),
    Figure("decks", "2 * decks / players."),
    Figure("stock", "Cards in the stock / (15 * players)."),
    Figure("stock_is_low", "It has no more cards than there are players."),
    Figure("reshuffles_left", "Reshuffles left, up to 4, / 3."),
    Figure("reshuffled", "There has been a reshuffle in this round."),
    Figure("near_blocking", "2 * players / (2 * players + stock + reshuffles left * discards)."),
    Figure("discards", "Cards in the discard pile / (10 * players)."),
    Figure("wild_places", "Free places for wilds, up to 6, / 3."),
)
_OWN = (
    Figure("wilds_over", "Wilds held are over 0, 1, 2, 3.", 4),
    Figure(
        "short_over", "Cards that the contract lacks, on the longest ranks, are over 0, 1, 2, 3.", 4
    ),
    Figure(
        "loose_over",
        "*Loose* cards, naturals with no place in an old or new set, are over 0, 1, 2, 3.",
        4,
    ),
    Figure("down", "The observer has laid the contract."),
    Figure("half_down", "The observer has laid one of its two sets."),
    Figure("cards", "Cards held / 11."),
    Figure("few_cards", "2 / (1 + cards held)."),
    Figure("hand_points", "Points held / 100."),
    Figure("wilds", "Wilds held / 4."),
    Figure("loose", "Loose cards / 8."),
    Figure("pennies", "Pennies, up to 20, / 8."),
    Figure("pennies_over", "Pennies are over 0, 1.", 2),
    Figure("pennies_per_round", "Pennies / (2 + 2 * later rounds)."),
    Figure("layable_draws", "5 * the chance of drawing a card that would have an open place."),
    Figure("wild_draws", "5 * the chance of drawing a wild."),
    Figure("wild_place_to_spare", "There are more free places for wilds than wilds held."),
)
_OFFER = (
    Figure(
        "offer_points",
        "The offered card's points / 20. Outside an offer, all `offer_` figures are 0.",
    ),
    Figure("offer_is_wild", "It is wild. The rest of them are then 0."),
    Figure("offer_is_layable", "It would have an open place."),
    Figure("offer_is_held", "A copy is held."),
    Figure("offer_suits_over", "None is, and the suits held of its rank are over 0, 1, 2.", 3),
    Figure(
        "offer_live_suits", "Its rank's other suits that are not held and have an unseen copy / 2."
    ),
    Figure("offer_unseen", "Its own unseen copies / decks."),
    Figure(
        "offer_is_own", "The turn is that of the player on the left, so the observer is asked last."
    ),
)
_LEFT = (
    Figure("left_down", "The player on the left has laid the contract."),
    Figure("left_cards", "Their cards / 11."),
    Figure("left_few_cards", "2 / (1 + their cards)."),
    Figure("left_last_cards", "They hold two cards or fewer."),
    Figure("left_pennies", "Their pennies, up to 20, / 8."),
    Figure("left_has_pennies", "They have a penny."),
    Figure("left_pennies_per_round", "Their pennies / (2 + 2 * later rounds)."),
    Figure("left_wilds", "Wilds that they were seen to buy, and still hold / 2."),
    Figure("left_lead", "(Their score - the observer's) / 200."),
)
_RIGHT = tuple(
    Figure(
        figure.name.replace("left", "right"), f"As `{figure.name}`, for the player on the right."
    )
    for figure in _LEFT
)
_OTHERS = (
    Figure("others_down", "The share of the other players who are down."),
    Figure("any_down", "Any of them is."),
    Figure("others_cards", "Their mean number of cards / 11."),
    Figure("fewest_cards", "The fewest that one of them holds / 11."),
    Figure("others_few_cards", "2 / (1 + that)."),
    Figure("others_last_cards", "How many hold two cards or fewer / 2."),
    Figure("others_pennies", "The mean of their pennies, each up to 20, / 8."),
    Figure("others_with_pennies", "The share who have a penny."),
    Figure("others_ahead", "The share with a lower score than the observer's."),
    Figure("mean_lead", "(Their mean score - the observer's) / 200."),
    Figure("lead", "The *lead*, their lowest score - the observer's, / 200."),
    Figure("safe_lead", "Lead / (60 + 20 * later rounds + abs(lead) / 2)."),
    Figure("final_lead", "In the last round, lead / 50, within 2 of zero."),
    Figure("wild_places_each", "Free places for wilds / players."),
)
TABLE_FIGURES = (*_GAME, *_OWN, *_OFFER, *_LEFT, *_RIGHT, *_OTHERS)
