"""`tp.View`: all that a seat has seen, and nothing else."""

import io
import json
import pickle
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import tenpennies_env as tp
from tenpennies_env.core.observation.logs import KINDS
from tenpennies_env.core.rules.state import STATE
from tenpennies_env.records.move_log import MoveLog

RECORDS = Path(__file__).parents[1] / "releases" / "1" / "records"
SHORT = tp.Record(tp.Options(players=2), 7, ["buy", "discard QS", "buy"])


def all_that_it_shows(view):
    texts = view.text(), view.text(since=len(view.events) // 2)
    return view.to_dict(), texts, view.array(None).tolist(), view.obs["observation"].tolist()


def with_unseen_cards_swapped(record, seat, moves, shuffler):
    """The same start, but the cards that do not come into a seat's sight have changed places."""
    start = record.game(0).position()
    stock = [(start["stock"], at) for at in range(len(start["stock"]))]
    held = [[(hand, at) for at in range(len(hand))] for hand in start["hands"]]
    for kind, owner, cards, drawn, _ in record.view(None, moves).events:
        if kind in ("buy", "draw"):
            held[owner] += [stock.pop() for _ in drawn]
        elif kind in ("meld", "lay off", "discard"):
            for card in cards:
                copies = [at for at, (pile, place) in enumerate(held[owner]) if pile[place] == card]
                if copies:
                    del held[owner][copies[0]]
    unseen = stock + [place for other in held if other is not held[seat] for place in other]
    cards = [pile[at] for pile, at in unseen]
    shuffler.shuffle(cards)
    for (pile, at), card in zip(unseen, cards, strict=True):
        pile[at] = card
    return start


@pytest.mark.parametrize("players", [2, 3, 8])
def test_cards_that_a_seat_never_saw_change_nothing_in_its_view(players):
    options, expert = tp.Options(players, rounds=[2], reshuffles=0), tp.load_agent("expert")
    game, moves = tp.Game(options, seed=players), []
    while not game.over:
        moves.append(expert.act(game.observe()))
        game.step(moves[-1])
    record = tp.Record(options, players, moves)
    # Heads-up, an empty stock would leave nothing to swap.
    count = next(n for n in reversed(range(len(moves))) if record.view(0, n).stock_size > 3)
    assert {"buy", "meld", "draw"} <= {event.kind for event in record.view(0, count).events}
    for seat in range(min(players, 3)):
        swapped = with_unseen_cards_swapped(record, seat, count, random.Random(seat))
        twin = tp.Record(options, 999, moves[:count], position=swapped)
        assert twin.view(None) != record.view(None, count)
        for move in (0, count // 2, count):
            ours, theirs = record.view(seat, move), twin.view(seat, move)
            assert all_that_it_shows(ours) == all_that_it_shows(theirs)
        batch = tp.BatchEnv.from_games([record.game(0), twin.game(0)], history=256)
        for move in moves[:count]:
            if batch.step([move, move]).seat[0] == seat:
                assert np.array_equal(*batch.history())


def test_a_view_holds_only_plain_data():
    found = set()

    class Spy(pickle.Pickler):
        def reducer_override(self, part):
            found.add(type(part).__name__)
            return NotImplemented

    with io.BytesIO() as nowhere:
        Spy(nowhere).dump(SHORT.view(0))
    assert "Event" in found
    assert not found & {"Game", "MoveLog", "Record", "void", "method"}


def test_what_a_view_keeps_for_later_has_no_hidden_card():
    view = SHORT.view(1 - SHORT.game().actor)
    game = view._snapshot.view(STATE)[0]
    assert game["hands"].sum() == len(view.hand)
    assert not any(game[name].any() for name in ("stock", "seed_key", "stream", "legal"))
    assert view._rows.base.ndim == 1


@pytest.mark.parametrize("name", ["heads_up", "from_position"])
def test_the_events_account_for_every_card_set_and_point(name):
    record = tp.load_record(RECORDS / f"{name}.json")
    move_log, game, told = MoveLog(record.game(0)), record.game(0), 0
    hands, sets = {}, [Counter(laid["cards"]) for laid in game.position()["sets"]]
    scores = game.scores
    for action in record.moves:
        game.step(action)
        move_log.moves.append(action)
        view = move_log.view(None)
        for index, (kind, seat, cards, drawn, number) in enumerate(view.events[told:], told):
            if kind == "round" and index:
                sets = []
            elif kind == "deal":
                hands[seat] = Counter(cards + drawn)
            elif kind in ("buy", "draw"):
                hands[seat] += Counter(cards + drawn)
            elif kind in ("meld", "lay off", "discard"):
                hands[seat] -= Counter(cards)
            elif kind == "score":
                scores[seat] += number
            if kind in ("meld", "lay off"):
                sets += [Counter()] * (kind == "meld")
                sets[number].update(cards)
        told, position = len(view.events), game.position()
        assert list(hands.values()) == list(map(Counter, position["hands"]))
        assert sets == [Counter(laid["cards"]) for laid in position["sets"]]
        assert sets == [Counter(laid.cards) for laid in view.sets]
        assert scores == game.scores == list(view.scores)
    assert tuple(view.sheet) == record.options.rounds
    passes = sum(action < tp.action_id("buy") for action in record.moves)
    assert [event.kind for event in view.events].count("pass") == passes


def test_every_source_gives_the_same_view():
    record = tp.load_record(RECORDS / "heads_up.json")
    env, solo = tp.env(players=2), tp.SoloEnv(players=2, opponents="greedy", seat=0)
    env.reset(seed=record.seed)
    solo.reset(seed=record.seed)
    for count, action in enumerate(record.moves[:150]):
        is_learner = env.agent_selection == "player_0"
        if count % 37 == 0:
            view = env.unwrapped.view("player_0")
            assert view == record.view(0, count)
            assert bool(view.moves) == is_learner
            assert env.view() == record.view(record.game(count).actor, count)
        if is_learner:
            assert solo.view() == env.view("player_0")
            solo.step(action)
        env.step(action)


def test_a_view_is_a_snapshot_that_its_reader_cannot_spoil():
    env = tp.env(players=2)
    env.reset(seed=7)
    first, spoiled = env.view(), env.view()
    spoiled.events.clear()
    spoiled.moves.clear()
    assert spoiled.parse("buy") == tp.action_id("buy")
    env.step(tp.action_id("buy"))
    assert env.view("player_1").events[:-1] == first.events != []
    env.reset(seed=7)
    assert env.view() == first


def test_the_prompt():
    assert (
        SHORT.view(0).text()
        == """\
Ten Pennies, round 1 (of rounds 1, 2, 3, 4, 5, 6, 7). Contract: two sets of 3; jokers wild, at \
most 1 a set.
This round so far:
- QS was turned up; player_1 bought QS and drew ? ?; player_1 discarded QS
- you bought QS and drew 3S 5S
Players, in the order of play:
- you: score 0, 9 pennies, not down, 14 cards: 2C 2H 3S 4C 5S 6S 8D 8H JH QS AC AD AH AS
- player_1: score 0, 9 pennies, not down, 13 cards
Sets: none
Top discard: none. Stock: 27 cards. Reshuffles left: 3.
A card is its rank and suit: TH is the ten of hearts. JK is a joker.
Give one move, alone on your last line. Or put it in your last <answer></answer>, your last \
\\boxed{}, or the "move" of a closing JSON object. Nothing in think tags is read.
Answer with one of these moves: discard 2C, discard 2H, discard 3S, discard 4C, discard 5S, \
discard 6S, discard 8D, discard 8H, discard JH, discard QS, discard AC, discard AD, discard AH, \
discard AS"""
    )


def test_every_form_works_to_the_end_of_a_game_of_eight():
    record = tp.load_record(RECORDS / "eight_seats.json")
    for move in [*range(0, len(record.moves), len(record.moves) // 4), None]:
        view = record.view(record.game(move).actor, move)
        assert json.loads(json.dumps(view.to_dict())) == view.to_dict()
        assert view.text().isascii()
        assert "None" not in view.text()
        assert [view.parse(name) for name in view.moves] == record.game(move).legal_actions()


def test_the_array_counts_seats_from_the_observer_and_keeps_the_latest():
    def row(kind, seat, card=None, number=0):
        return [1 + KINDS.index(kind), seat, 1 + tp.card_id(card) if card else 0, number]

    view = SHORT.view(0)
    latest = [row("buy", 2, "QS"), row("draw", 2, number=2), row("discard", 2, "QS")]
    latest += [row("buy", 1, "QS"), row("draw", 1, "3S"), row("draw", 1, "5S")]
    whole = view.array(None)
    assert whole[:2].tolist() == [row("round", 1, "QS", 1), row("deal", 1, "2C")]
    assert whole[12:].tolist() == [row("deal", 2, number=11), *latest]
    assert view.array(5).tolist() == latest[1:]
    padded = view.array()
    assert padded.shape == (512, 4)
    assert np.array_equal(padded[: len(whole)], whole)
    assert not padded[len(whole) :].any()
    assert SHORT.view(1).array(1).tolist() == [row("draw", 2, number=2)]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("meld 3s 4c 5s", "there are no runs"),
        ("meld aces", "a new set has 3 cards"),
        ("meld AC AD AH", "no second set could follow"),
        ("meld 8d 8h", "would need 1 wild"),
        ("lay off 8d", "contract .two sets of 3. must be laid first"),
        ("discard the king of spades", "KS is not in the hand"),
        ("buy", "the offer is over"),
    ],
)
def test_a_refusal_names_the_rule(text, rule):
    with pytest.raises(tp.IllegalActionError, match=rule):
        SHORT.view(0).parse(text)


def test_bad_requests_are_refused():
    with pytest.raises(tp.IllegalActionError, match="for player_0 to act"):
        SHORT.view(1).parse("buy")
    with pytest.raises(TypeError, match="takes text"):
        SHORT.view(0).parse(None)
    for seat, move, name in [(2, 0, "seat"), (-1, 0, "seat"), (0, 4, "move")]:
        with pytest.raises(ValueError, match=name):
            SHORT.view(seat, move)
    with pytest.raises(ValueError, match="length"):
        SHORT.view(0).array(0)
    for env in (tp.env(), tp.SoloEnv()):
        with pytest.raises(ValueError, match="reset"):
            env.view()


def test_the_rules_follow_the_options():
    usual = " ".join(tp.rules_text().split())
    assert all(part in usual for part in ("4 players", "10 pennies", "3 times", "no runs"))
    options = tp.Options(3, [5], pennies=None, reshuffles=0, decks=1, buy_own_discard=False)
    text = " ".join(tp.rules_text(options).split())
    for part in ("no limit", "1 deck of", "discarder excepted", "aces and twos wild", "runs out"):
        assert part in text
        assert part == "aces and twos wild" or part not in usual
    assert "Round 1" not in text
    with pytest.raises(TypeError, match="Options"):
        tp.rules_text({"players": 2})
