"""Points, the pot, and the rewards made of them."""

from typing import Any

from tenpennies_env.core.rules.cards import CARDS, COPIES_IN_DECK, DECK_SIZE, POINTS
from tenpennies_env.core.rules.places import sets_owed
from tenpennies_env.core.rules.state import OVER, Bytes, Floats, State
from tenpennies_env.core.runtime.checks import one_of
from tenpennies_env.core.runtime.compiling import compiled, inlined, python_or_compiled

REWARD_NAMES = ("win", "score", "money")
WIN, SCORE, MONEY = range(3)
POINTS_PER_REWARD = 100


def reward_kind(name: str) -> int:
    return REWARD_NAMES.index(one_of("reward", name, REWARD_NAMES))


@inlined
def points_of(hand: Bytes) -> int:
    points = 0
    for card in range(CARDS):
        points += hand[card] * POINTS[card]
    return points


@compiled
def score_round(game: State) -> None:
    """Everyone scores the cards in their hand, and pays a penny for each."""
    row = game.round - 1
    for seat in range(game.players):
        points = points_of(game.hands[seat])
        game.scores[seat] += points
        game.paid[seat] += game.hand_size[seat]
        game.round_points[row, seat] = points
        game.round_down[row, seat] = sets_owed(game, seat) == 0
    game.round_out[row, game.turn] = game.hand_size[game.turn] == 0
    game.round_blocked[row] = game.hand_size[game.turn] > 0


@compiled
def win_share(game: State, seat: int) -> float:
    """The lowest score wins, and ties share."""
    winners = 0
    for other in range(game.players):
        if game.scores[other] < game.scores[seat]:
            return 0.0
        winners += game.scores[other] == game.scores[seat]
    return 1 / winners


@python_or_compiled
def win_reward(share: Any, players: int) -> Any:
    return (share * players - 1) / (players - 1)


def share_behind(reward: Floats, players: int | Bytes) -> Floats:
    """Undo `win_reward`."""
    return (reward * (players - 1) + 1) / players


@compiled
def pay_rewards(game: State, ended_round: int, kind: int, rewards: Floats) -> None:
    """Write what each seat is paid for the round that has just ended."""
    players = game.players
    points = game.round_points[ended_round - 1]
    all_points = pot = 0
    for seat in range(players):
        all_points += points[seat]
        pot += game.paid[seat]
    for seat in range(players):
        if kind == SCORE:
            others_mean = (all_points - points[seat]) / (players - 1)
            rewards[seat] = (others_mean - points[seat]) / POINTS_PER_REWARD
        elif game.phase != OVER:
            rewards[seat] = 0
        elif kind == WIN:
            rewards[seat] = win_reward(win_share(game, seat), players)
        else:
            rewards[seat] = win_share(game, seat) * pot - game.paid[seat]


def forfeit_cost(game: State, kind: int) -> float:
    """What the actor loses by an illegal move: at least as much as any legal play could lose."""
    decks = int(game["decks"])
    rounds_left = int(game["plays_round"][game["round"] - 1 :].sum())
    if kind == SCORE:
        return rounds_left * decks * int(POINTS @ COPIES_IN_DECK) / POINTS_PER_REWARD
    if kind == MONEY:
        # A round costs a penny for each card held, and each buy adds at least two cards.
        return int(game["paid"][game["actor"]]) + rounds_left * decks * DECK_SIZE * 1.5
    return 1.0
