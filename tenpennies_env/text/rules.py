"""The rules in words, for one set of options."""

import textwrap
from collections.abc import Iterator

from tenpennies_env.core.rules.contracts import HAND_SIZE, contract_name, wilds_rule
from tenpennies_env.core.rules.options import Options
from tenpennies_env.exceptions import BadTypeError

_WIDTH = 79


def rules_text(options: Options | None = None) -> str:
    """All that a newcomer or a language model needs to play, as plain ASCII.

    Args:
        options: The game's options; the standard four-player game by default.
    """
    if not isinstance(options, Options | None):
        raise BadTypeError(f"options must be an Options, not {type(options).__name__}")
    return "\n\n".join(
        "\n".join([heading, *map(_wrapped, paragraphs)])
        for heading, paragraphs in rules_sections(options or Options()).items()
    )


def rules_sections(options: Options) -> dict[str, list[str]]:
    """Paragraphs under their headings."""
    return {
        "The aim": [
            f"Ten Pennies is a rummy for {options.players} players, here over "
            f"{_counted(len(options.rounds), 'round')}. In each, get rid of your cards: those that "
            "you keep count against you. The lowest total wins.",
            f"The pack is {_counted(options.deck_count, 'deck')} of 52 cards, with "
            f"{2 * options.deck_count} jokers. Everyone is dealt {HAND_SIZE} cards. The rest is "
            "the stock, and one card is turned up to start the discard pile.",
        ],
        "A turn": list(_turn(options)),
        "Sets": [
            "A set is three or more cards of one rank. Its natural cards must all differ in suit. "
            "There are no runs.",
            "A wild card stands in for any card, up to the round's limit for one set. Every set "
            "needs a natural card, and cards that are laid stay where they are.",
            "A contract is laid whole, in one turn, with sets of exactly its size. Sets after "
            "that have three cards when they are laid. Nobody has to lay.",
        ],
        "Contracts": [
            f"Round {number}: {contract_name(number)}; {wilds_rule(number)}."
            for number in options.rounds
        ],
        "Scoring": [
            "A round ends when someone has no cards, whether the last was laid or discarded. "
            "Cards left in a hand then score: 3 to 9, 5 points; 10, jack, queen and king, 10; "
            "ace and 2, 20; joker, 50.",
            _blocking(options.reshuffles),
            "For each card left, its holder also puts a penny in the pot, but not one of those for "
            "buying. The winner takes the pot, and a tie shares it.",
        ],
    }


def _turn(options: Options) -> Iterator[str]:
    if options.pennies == 0:
        yield "1. Offer. There is none in this game, as nobody has pennies to buy a discard with."
    else:
        purse = "There is no limit to your pennies."
        if options.pennies is not None:
            pennies = "1 penny" if options.pennies == 1 else f"{options.pennies} pennies"
            purse = f"You have {pennies} for the whole game, and later contracts are harder."
        discarder = "too" if options.buy_own_discard else "excepted"
        yield (
            "1. Offer. The top discard is for sale: first to the player whose turn it is, and "
            f"then leftwards, the discarder {discarder}. To buy it, pay a penny, and take it with "
            f"two cards from the stock. There is no other way to get a discard. {purse}"
        )
    yield "2. Draw. Take one card from the stock, unless you have just bought on your own turn."
    yield (
        "3. Lay, on your own turn only. First meld the round's contract. You are then down, and "
        "may meld more sets, and lay off single cards on anyone's sets."
    )
    yield "4. Discard one card. The turn passes to the left."


def _blocking(reshuffles: int) -> str:
    ending = "the round is blocked: it ends there, and every hand is scored."
    if not reshuffles:
        return f"If the stock runs out, {ending}"
    return (
        "An empty stock is remade from all discards but the top one, up to "
        f"{_counted(reshuffles, 'time')} a round. If it cannot be, {ending}"
    )


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def _wrapped(paragraph: str) -> str:
    hanging = "     " if paragraph[0].isdigit() else "  "
    return textwrap.fill(paragraph, _WIDTH, initial_indent="  ", subsequent_indent=hanging)
