"""Text and pictures of the table."""

import copy
import pickle
import random
import subprocess
import sys
from collections import Counter

import gymnasium
import numpy as np
import pytest

import tenpennies_env as tp
from tenpennies_env.render.arrangement import Box, arrange_table, fan_out
from tenpennies_env.render.faces import INDEX_WIDTH, card_face
from tenpennies_env.render.scene import display_names


def play(env, moves):
    agent = tp.load_agent("greedy", seed=0)
    for _ in range(moves):
        env.step(agent.act(env.last()[0]))


def test_the_text_shows_the_table_and_the_last_moves():
    env = tp.env(players=2, render_mode="ansi", render_view=0)
    env.reset(seed=7)
    for move in ["buy", "discard QS", "buy"]:
        env.step(tp.action_id(move))
    assert (
        env.render()
        == """\
- player_1 bought QS and drew 2 cards
- player_1 discarded QS
- player_0 bought QS and drew 3S 5S

Round 1: two sets of 3 (jokers wild, at most 1 a set)
Discard none   Stock 27   Reshuffles left 3   Pot 2
> player_0  cards 14  pennies 9   score 0    dealer
    hand  2C 2H  3S  4C  5S  6S  8D 8H  JH  QS  AC AD AH AS
  player_1  cards 13  pennies 9   score 0

player_0 to lay or discard"""
    )


def with_hidden_cards_changed(position, seat):
    """The same to `seat`: the stock and the others' unseen cards are dealt anew."""
    changed = copy.deepcopy(position)
    others = [other for other in range(len(position["hands"])) if other != seat]
    unseen = Counter(position["stock"])
    for other in others:
        unseen += Counter(position["hands"][other]) - Counter(position["known"][other])
    pool = list(unseen.elements())
    random.Random(0).shuffle(pool)
    for other in others:
        count = len(position["hands"][other]) - len(position["known"][other])
        changed["hands"][other] = position["known"][other] + [pool.pop() for _ in range(count)]
    return changed | {"stock": pool}


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.parametrize("players", [2, 8])
@pytest.mark.parametrize(("view", "is_same"), [(0, True), ("all", False)])
def test_hidden_cards_change_nothing_in_one_seats_view(mode, players, view, is_same):
    env = tp.env(players, render_mode=mode, render_view=view)
    env.reset(seed=1)
    position = env.position()
    while not (position["known"][1] and position["phase"] == "offer" and position["turn"] == 1):
        play(env, 1)
        position = env.position()
    films = []
    for start in (position, with_hidden_cards_changed(position, 0)):
        env.reset(seed=0, options={"position": start})
        films.append([env.render()])
        # Either way, seat 1 takes hidden cards from the stock.
        for move in ("draw", "buy"):
            env.reset(seed=0, options={"position": start})
            env.step(tp.action_id(move))
            while env.position()["phase"] == "offer":
                env.step(tp.action_id("pass"))
            films[-1].append(env.render())
    assert [np.array_equal(*frames) for frames in zip(*films, strict=True)] == [is_same] * 3


def test_the_actor_view_follows_the_turn():
    envs = {view: tp.env(2, render_mode="ansi", render_view=view) for view in ("actor", 0, 1)}
    for env in envs.values():
        env.reset(seed=0)
    for _ in range(6):
        actor = envs["actor"].position()["actor"]
        assert envs["actor"].render() == envs[actor].render() != envs[1 - actor].render()
        for env in envs.values():
            play(env, 1)


@pytest.mark.parametrize("players", range(2, 9))
def test_frames_keep_their_size_and_follow_the_game(players):
    env = tp.env(players, render_mode="rgb_array")
    env.reset(seed=0)
    frames = [env.render()]
    for _ in range(3):
        play(env, 1)
        frames.append(env.render())
    width, height = arrange_table(players).size
    assert width % 2 == height % 2 == 0
    assert {(frame.shape, frame.dtype.name) for frame in frames} == {((height, width, 3), "uint8")}
    assert len({frame.tobytes() for frame in frames}) == len(frames)


def test_every_card_has_an_index_of_its_own():
    corners = {
        card_face(card, 56, False, True).crop((0, 0, 13, 26)).tobytes() for card in range(53)
    }
    assert len(corners) == 53


@pytest.mark.parametrize("groups", [[0], [1], [30], [421], [7] * 2, [3, 5, 4] * 4, [3] * 140])
def test_any_number_of_cards_fits_with_every_index_showing(groups):
    box = Box(10, 20, 590, 75)
    places = fan_out(groups, box, 0.7)
    assert len(places) == sum(groups)
    for place, following in zip(places, [*places[1:], None], strict=False):
        assert box.x <= place.x <= box.x + box.width - place.width
        assert box.y <= place.y <= box.y + box.height - place.height
        if following and following.y == place.y:
            assert following.x - place.x >= int(INDEX_WIDTH * place.width)
    if groups == [30]:
        assert {place.height for place in places} == {box.height}


def test_human_mode_prints_on_reset_and_step(capsys):
    for env in (tp.env(2, render_mode="human"), tp.SoloEnv(2, render_mode="human")):
        env.reset(seed=0)
        assert capsys.readouterr().out.count("Round 1: two sets of 3") == 1
        env.step(tp.action_id("buy"))
        assert " bought " in capsys.readouterr().out
        assert env.render() is None
        assert " bought " in capsys.readouterr().out
        env.close()


def test_solo_shows_the_learners_hand_and_the_opponents_moves():
    env = tp.SoloEnv(2, seat=0, render_mode="ansi", render_view="actor")
    env.reset(seed=7)
    env.step(tp.action_id("pass"))
    text = env.render()
    assert "player_1 drew a card\n- player_1 discarded 10H" in text
    assert text.count("hand") == 1
    assert text.index("> learner") < text.index("hand") < text.index("  player_1")


def test_gymnasium_collects_frames():
    env = gymnasium.make("tenpennies/TenPenniesSolo-v0", players=2, render_mode="rgb_array_list")
    env.reset(seed=0)
    env.step(tp.action_id("buy"))
    assert [frame.shape for frame in env.render()] == [(640, 960, 3)] * 2


def test_a_watched_game_pickles_with_its_history():
    env = tp.env(2, render_mode="ansi")
    env.reset(seed=0)
    play(env, 9)
    twin = pickle.loads(pickle.dumps(env))
    for each in (env, twin):
        play(each, 1)
    assert twin.render() == env.render()
    assert twin.position() == env.position()


def test_a_forfeit_names_the_offender_and_no_winner():
    env = tp.env(2, on_illegal="forfeit", render_mode="ansi")
    env.reset(seed=7)
    env.step(tp.action_id("discard 2C"))
    assert "player_1 forfeited" in env.render()
    assert "winner" not in env.render()


def test_the_mode_can_be_set_later():
    env = tp.env(2)
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="no render_mode"):
        assert env.render() is None
    env.render_mode = "ansi"
    assert "Round 1" in env.render()


@pytest.mark.parametrize("make", [tp.env, tp.SoloEnv])
def test_bad_rendering_arguments_are_refused(make):
    for name, value in [("render_mode", "rgb"), ("render_view", "mine"), ("render_view", 2)]:
        with pytest.raises(ValueError, match=name):
            make(2, **{name: value})
    with pytest.raises(ValueError, match="reset"):
        make(2, render_mode="ansi").render()


def test_names_are_made_safe_and_distinct():
    assert display_names(["a\x1b[2J\n", "b", "b"]) == ["a?[2J?", "b 1", "b 2"]


def test_only_pictures_import_pillow():
    code = (
        "import sys, tenpennies_env as tp\n"
        "env = tp.env(render_mode='ansi'); env.reset(); env.render(); tp.SoloEnv\n"
        "sys.exit('PIL' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_runs_name_stays_whole_and_a_very_long_one_keeps_both_ends():
    run = "runs/ppo-selfplay-lr3e-4-entropy0.01-seed1"
    assert display_names([f"{run}/", f"/home/{'x' * 9999}/{run}"]) == [
        run,
        f"/home/xxxxxxxxx..xxxx/{run}",
    ]
