"""The engine against the literal referee, move by move."""

from collections import Counter

import pytest
from referee import MELDS, Referee, comparable
from scenes import Wanderer, is_over, started

import tenpennies_env as tp

REWARDS = ("win", "score", "money")

# (options, how often a player buys for no reason)
GAMES = [
    *(({"players": players}, 0.01) for players in range(2, 9)),
    ({"players": 2, "decks": 4, "pennies": None, "rounds": (1, 3, 5)}, 0.5),
    ({"players": 2, "pennies": None, "buy_own_discard": False}, 0.3),
    ({"players": 2, "pennies": 0, "reshuffles": 1}, 0),
    ({"players": 2, "pennies": 1000, "reshuffles": 100}, 0.8),
    ({"players": 3, "pennies": 2, "buy_own_discard": False, "rounds": (2, 5, 6)}, 0.2),
    ({"players": 3, "decks": 1, "reshuffles": 0}, 0.2),
    ({"players": 4, "decks": 1, "pennies": None}, 0.1),
    ({"players": 5, "decks": 8, "pennies": 30, "rounds": (1, 5, 7)}, 0.2),
    ({"players": 6, "decks": 2, "pennies": 1, "buy_own_discard": False, "rounds": (1, 4)}, 0.1),
    ({"players": 8, "decks": 2, "pennies": None, "rounds": (3, 4, 7)}, 0.05),
]
# Games that begin with hoarding, where a hand has many ways to make its contract.
HOARDING = {"players": 2, "decks": 8, "pennies": None, "rounds": (1,)}

MUST_HAPPEN = [
    *(f"contract of round {number}" for number in range(1, 8)),
    *("contract of one rank", "later set", "meld with a wild"),
    *("natural lay-off", "wild lay-off", "lay-off on another's set"),
    *("buy in turn", "buy out of turn", "buy of own discard", "last penny spent"),
    *("reshuffle", "reshuffle in a buy", "blocked in a buy"),
    *("blocked: no reshuffle left", "blocked: nothing to reshuffle"),
    *("out by a meld", "out by a lay-off", "out by a discard"),
]


class RankRepeater(Wanderer):
    """Takes the lowest meld that it can, and so often lays two sets of one rank."""

    def act(self, obs):
        melds = [action for action in sorted(MELDS) if obs["action_mask"][action]]
        return melds[0] if melds and self.patience <= 0 else super().act(obs)


def refereed_game(seed, options, player, referee_options=None):
    """Play one game under all three rewards, and return what happened in it."""
    envs = {kind: started(seed, reward=kind, **options) for kind in REWARDS}
    env = envs["win"]
    position = env.position()
    referee = Referee(position, **(referee_options or options))
    while True:
        assert comparable(position) == comparable(referee.position())
        assert is_over(env) == (referee.phase == "over")
        obs = env.last()[0]
        assert set(obs["action_mask"].nonzero()[0].tolist()) == referee.legal_actions()
        if referee.phase == "over":
            return referee.events
        assert env.agent_selection == f"player_{referee.actor}"
        action = player.act(obs)
        for each in envs.values():
            each.step(action)
        position = env.position()
        referee.play(action, position)
        for kind, each in envs.items():
            paid, due = list(each.rewards.values()), referee.rewards(kind)
            assert paid == due or paid == pytest.approx(due), (kind, tp.action_name(action))


def test_the_engine_agrees_with_the_referee_in_games_that_reach_every_rule():
    events = Counter()
    games = [
        (options, Wanderer(seed, buying=buying)) for seed, (options, buying) in enumerate(GAMES)
    ]
    games += [(HOARDING, RankRepeater(seed, buying=1, patience=100)) for seed in range(6)]
    for seed, (options, player) in enumerate(games):
        try:
            events += refereed_game(seed, options, player)
        except AssertionError as error:
            error.add_note(f"seed {seed}, {options}")
            raise
    assert [event for event in MUST_HAPPEN if not events[event]] == []


@pytest.mark.parametrize(
    ("engine", "referee"),
    [({"reshuffles": 0}, {}), ({"pennies": 9}, {}), ({}, {"buy_own_discard": False})],
)
def test_the_referee_objects_to_a_game_played_by_other_rules(engine, referee):
    with pytest.raises(AssertionError):
        refereed_game(0, {"players": 2} | engine, Wanderer(0, buying=0.2), {"players": 2} | referee)
