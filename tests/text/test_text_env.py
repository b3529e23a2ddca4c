"""`tp.TextEnv`: `SoloEnv`'s games, as a conversation."""

import copy
import json
import pickle
import random

import pytest
from gymnasium.utils.env_checker import check_env

import tenpennies_env as tp

GREEDY = tp.load_agent("greedy")


def good_reply(env):
    return f"<think>Hm.</think>{tp.action_name(GREEDY.act(env.view().obs))}"


def played_on(env):
    steps = [env.step(good_reply(env))]
    while not steps[-1][2]:
        steps.append(env.step(good_reply(env)))
    return steps


@pytest.mark.parametrize("pennies", [0, 2])
def test_a_seed_gives_the_game_and_rewards_of_solo_env(pennies):
    arguments = {"rounds": [2, 4, 6], "pennies": pennies, "reward": "score"}
    env, solo = (kind(3, ["greedy", "random"], **arguments) for kind in (tp.TextEnv, tp.SoloEnv))
    forced = 0
    for seed in range(3):
        env.reset(seed=seed)
        solo.reset(seed=seed)
        steps, rewards = played_on(env), []
        while not solo.view().over:
            forced += len(solo.view().moves) == 1
            _, reward, _, _, info = solo.step(GREEDY.act(solo.view().obs))
            rewards.append(reward)
        assert env.view() == solo.view()
        assert sum(step[1] for step in steps) == pytest.approx(sum(rewards))
        assert steps[-1][4] == {
            "seat": solo.seat,
            "moves": [],
            "refused": "",
            "scores": info["scores"],
        }
        assert all(len(step[4]["moves"]) > 1 for step in steps[:-1])
    assert forced


def test_the_prompts_tell_each_thing_once_and_briefly():
    env = tp.TextEnv(3)
    first, info = env.reset(seed=1)
    assert first.startswith(tp.rules_text(env.view().options))
    assert first.endswith(", ".join(info["moves"]))
    later = [step[0] for step in played_on(env)]
    assert sum(map(len, later)) / len(later) < 500
    whole, kinds = "\n".join([first, *later]), [event.kind for event in env.view().events]
    assert whole.isascii()
    assert whole.count("The aim") == whole.count("<answer>") == 1
    for kind, words in {
        "round": "Contract: ",
        "discard": " discarded ",
        "meld": " melded ",
    }.items():
        assert whole.count(words) == kinds.count(kind)
    assert "The game is over. Scores: " in later[-1]


def test_a_bad_reply_is_asked_again_and_then_loses_the_game():
    env = tp.TextEnv(2, retries=2)
    _, first = env.reset(seed=0)
    for _ in range(2):  # Each decision has its own retries.
        before = env.view()
        for reply in ("je passe, désolé \ud800", "<think>buy"):
            prompt, reward, done, _, info = env.step(reply)
            assert (reward, done, env.view()) == (0, False, before)
            assert prompt.startswith(f"Refused: {info['refused']}\n")
            assert prompt.endswith(", ".join(info["moves"]))
        if info["moves"] == first["moves"]:
            assert env.step("buy")[4]["refused"] == ""
    prompt, reward, done, truncated, info = env.step("\xe9")
    assert (reward, done, truncated) == (-1, True, False)
    assert "you forfeited" in prompt
    assert prompt.isascii()
    assert "not a move" in json.loads(json.dumps(info))["refused"]
    with pytest.raises(ValueError, match="call reset"):
        env.step("buy")


def test_a_bad_reply_may_raise_or_play_at_random():
    env = tp.TextEnv(2, retries=0, on_illegal="raise")
    env.reset(seed=0)
    with pytest.raises(tp.IllegalActionError, match="not a move"):
        env.step("hello")
    assert env.step("buy")[4]["refused"] == ""

    env, games = tp.TextEnv(2, retries=0, on_illegal="random", rounds=[2]), []
    for _ in range(2):
        env.reset(seed=0)
        while not env.view().over:
            assert env.step("hello")[4]["refused"]
        games.append(env.view())
    assert games[0] == games[1]
    assert games[0].sheet


def test_a_seed_a_copy_and_a_pickle_all_go_on_alike():
    env = tp.TextEnv(3, ["random", "expert"], rounds=[2])

    def begin():
        return env.reset(seed=5), env.step("buy"), env.step("hello")

    opening = begin()
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    assert copy.deepcopy(env).step("hello")[2]
    steps = played_on(env)
    assert [played_on(twin) for twin in twins] == [steps, steps]
    assert (begin(), played_on(env)) == (opening, steps)


def test_hidden_cards_change_no_prompt_refusal_or_picture():
    position = tp.Game(tp.Options(3), seed=2).position()
    seat, shown = position["actor"], []
    env = tp.TextEnv(3, seat=seat, retries=9, render_mode="ansi")
    for seed in range(2):
        # The learner's buy takes the stock's last two cards.
        piles = [position["stock"], *(position["hands"][(seat + n) % 3] for n in (1, 2))]
        for hand in piles[1:]:
            for at, place in enumerate(random.Random(seed).sample(range(len(piles[0]) - 2), 11)):
                hand[at], piles[0][place] = piles[0][place], hand[at]
        steps = [env.reset(seed=seed, options={"position": position})]
        steps += [env.step(reply) for reply in ("discard 2C", "buy", "meld 5C 5D 5H", "lay off JK")]
        shown.append((steps, env.render(), env.solo.position()))
    assert shown[0][:2] == shown[1][:2]
    assert shown[0][2]["hands"] != shown[1][2]["hands"]


@pytest.mark.filterwarnings("ignore:.*not having a spec")
def test_it_is_a_gymnasium_environment(monkeypatch):
    env = tp.TextEnv(2)
    monkeypatch.setattr(env.action_space, "sample", lambda: "buy")
    check_env(env, skip_render_check=True)


def test_bad_requests_are_refused():
    for arguments in ({"retries": -1}, {"on_illegal": "ignore"}, {"reward": "none"}):
        with pytest.raises(ValueError, match=next(iter(arguments))):
            tp.TextEnv(**arguments)
    env = tp.TextEnv(2)
    with pytest.raises(ValueError, match="reset"):
        env.step("buy")
    env.reset(seed=0)
    with pytest.raises(TypeError, match="takes text"):
        env.step([{"role": "assistant", "content": "buy"}])
    with pytest.raises(ValueError, match="since"):
        env.view().text(since=1000)
