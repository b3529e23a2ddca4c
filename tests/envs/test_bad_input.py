"""Bad input gets an error that names its cause, and changes nothing."""

import numpy as np
import pytest
from scenes import Scene, Wanderer, play_out, started

import tenpennies_env as tp

DOWN = [(0, "3C 3D 3H"), (0, "4C 4D JK")]
REFUSED = (TypeError, ValueError)


def snapshot(env):
    return env.position(), env.agent_selection, dict(env.rewards), env.last()[1:]


@pytest.mark.parametrize(
    ("hand", "setting", "action", "reason"),
    [
        ("5C", {"phase": "offer"}, "pass", "buy or draw"),
        ("5C", {"phase": "offer"}, "discard 5C", "on offer"),
        ("5C", {}, "buy", "the offer is over"),
        ("5C", {}, "draw", "the draw is over"),
        ("5C", {}, "discard 6C", "6C is not in the hand"),
        ("5C", {}, "meld 5C 5D 5H", "5D 5H are not in the hand"),
        ("5C 5D 5H", {}, "meld 5C 5D 5H", "no second set"),
        ("5C 5D", {}, "meld 5C 5D", "the hand has 0"),
        ("5C JK JK", {}, "meld 5C", "the limit is 1"),
        ("5C 5D 5H 5S", {"sets": DOWN}, "meld 5C 5D 5H 5S", "lay off the rest"),
        ("AC AD AH", {"round": 5}, "meld AC AD AH", "wild in this round"),
        ("5C", {}, "lay off 5C", "contract .two sets of 3. must be laid first"),
        ("5C 5D 5H", {"sets": DOWN[:1]}, "discard 5C", "second set must be laid first"),
        ("5C", {"sets": DOWN}, "lay off 5C", "no set on the table can take 5C"),
    ],
)
def test_an_illegal_action_is_named_with_its_reason(hand, setting, action, reason):
    scene = Scene(hand, "9D", **setting)
    with pytest.raises(tp.IllegalActionError, match=f"{action}.*player_0.*{reason}"):
        scene.play(action)


def test_every_action_outside_the_mask_is_refused_and_changes_nothing():
    env, player = started(players=3, reward="score"), Wanderer(0)
    for _ in range(20):
        play_out(env, player, limit=37)
        before = snapshot(env)
        for action in np.flatnonzero(env.last()[0]["action_mask"] == 0):
            with pytest.raises(tp.IllegalActionError):
                env.step(action)
        assert snapshot(env) == before


@pytest.mark.parametrize("on_illegal", ["raise", "forfeit"])
@pytest.mark.parametrize("action", [-1, 304, 2**70, None, "buy", 2.0, True, [2], np.array([2, 2])])
def test_a_malformed_action_raises_and_is_no_forfeit(action, on_illegal):
    env, solo = started(on_illegal=on_illegal), tp.SoloEnv(on_illegal=on_illegal)
    solo.reset(seed=0)
    before = snapshot(env), solo.position()
    for each in (env, solo):
        with pytest.raises(REFUSED, match="an action must be"):
            each.step(action)
    assert (snapshot(env), solo.position()) == before


@pytest.mark.parametrize("action", [np.int8(2), np.uint64(2), np.array(2)])
def test_numpy_integers_are_actions(action):
    env = started()
    env.step(action)
    assert sum(env.position()["paid"]) == 1


@pytest.mark.parametrize("make", [tp.env, tp.SoloEnv, tp.BatchEnv])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("players", [1, 9, 2.0, "4", True, None]),
        ("rounds", [(), (0,), (8,), (2, 1), (1, 1), 3, "12", (1.0,), None]),
        ("pennies", [-1, 1001, 2.5, float("inf")]),
        ("reshuffles", [-1, 101, None]),
        ("decks", [0, 9, "2"]),
        ("buy_own_discard", ["no", 0, None]),
        ("reward", ["points", None, ["win"]]),
        ("observation_version", [0, 2, "1"]),
    ],
)
def test_a_bad_option_is_named(make, name, values):
    for value in values:
        with pytest.raises(REFUSED, match=name.replace("_", ".")):
            make(**{name: value})


@pytest.mark.parametrize(
    ("make", "options", "cause"),
    [
        (tp.env, {"players": 8, "decks": 1}, "too few for 8 players.*2 or more"),
        (tp.env, {"players": 5, "decks": 1}, "too few for 5 players"),
        (tp.env, {"on_illegal": "ignore"}, "on_illegal"),
        (tp.SoloEnv, {"players": 3, "seat": 3}, "seat must be from 0 to 2"),
        (tp.SoloEnv, {"opponents": []}, "empty"),
        (tp.SoloEnv, {"opponents": ["greedy", 3]}, "an agent is a name"),
        (tp.SoloEnv, {"opponents": dict}, "an agent is a name"),
        (tp.BatchEnv, {"tables": 0}, "tables"),
        (tp.BatchEnv, {"tables": 10**12}, "tables"),
        (tp.BatchEnv, {"threads": 0}, "threads"),
        (tp.BatchEnv, {"reuse_arrays": "yes"}, "reuse_arrays"),
        (tp.BatchEnv, {"seed": -1}, "seed"),
        (tp.Game, {"options": {"players": 2}}, "Options"),
    ],
)
def test_other_bad_arguments_are_named(make, options, cause):
    with pytest.raises(REFUSED, match=cause):
        make(**options)


@pytest.mark.parametrize("make", [tp.env, tp.SoloEnv])
@pytest.mark.parametrize("arguments", [{"seed": -1}, {"seed": 1.5}, {"seed": "0"}, {"options": 3}])
def test_a_bad_reset_leaves_the_game(make, arguments):
    env = make()
    env.reset(seed=0)
    before = env.position()
    with pytest.raises(REFUSED, match=next(iter(arguments))):
        env.reset(**arguments)
    assert env.position() == before


def test_use_before_reset_or_after_the_end_says_to_reset():
    fresh, solo, batch = tp.env(), tp.SoloEnv(), tp.BatchEnv(1)
    ended, ended_solo = Scene("5C", "6C").play("discard 5C").env, tp.SoloEnv(on_illegal="forfeit")
    for _ in ended.agent_iter():
        ended.step(None)
    ended_solo.reset(seed=0)
    ended_solo.step(303)
    for call in [
        *(fresh.last, fresh.state, fresh.position, solo.action_masks, batch.state, ended.last),
        *(lambda env=env: env.step(0) for env in (fresh, solo, batch, ended, ended_solo)),
        lambda: next(iter(fresh.agent_iter())),
    ]:
        with pytest.raises(ValueError, match=r"call reset\(\)"):
            call()


def test_an_unknown_seat_or_table_is_refused():
    env, batch = started(players=2), tp.BatchEnv(2)
    batch.reset()
    for call in (env.observe, env.observation_space, env.action_space):
        with pytest.raises(ValueError, match=r"player_2.*not at this table"):
            call("player_2")
    for call in (env.game.observe, batch.position):
        for index in (-1, 2):
            with pytest.raises(ValueError, match="from 0 to 1"):
                call(index)


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        (0, "shape"),
        (None, "shape"),
        ([0, 0], "shape"),
        ([[0], [0], [0]], "shape"),
        ([0, [0], 0], "shape"),
        ([0.0, 0.0, 0.0], "whole numbers"),
        ([False] * 3, "whole numbers"),
        (["draw"] * 3, "whole numbers"),
        ([0, 0, -1], "table 2.*from 0 to 303"),
        ([0, 304, 0], "table 1.*from 0 to 303"),
        (np.array([0, 0, 2**64 - 1], np.uint64), "table 2.*from 0 to 303"),
        ([2, 2, 1], r"table 2: action 1 \(pass\) is illegal"),
    ],
)
def test_bad_batch_actions_change_no_table(actions, cause):
    batch = tp.BatchEnv(3, seed=0)
    batch.reset()
    before = batch.state()
    with pytest.raises(REFUSED, match=cause):
        batch.step(actions)
    assert np.array_equal(batch.state(), before)


@pytest.mark.parametrize(
    ("convert", "values"),
    [
        (tp.card_id, ["", "1H", "3X", "3HH", 3, None]),
        (tp.card_name, [-1, 53, "3H", 1.0]),
        (tp.action_name, [-1, 304, "buy"]),
        (tp.action_id, ["", "by", "buy 3H", "discard", "meld", "meld 7C 8C", "meld 7C 7C", 2]),
        (tp.observation_blocks, [3, [], np.zeros(10), {"observation": 0}]),
    ],
)
def test_bad_names_and_numbers_are_refused(convert, values):
    for value in values:
        with pytest.raises(REFUSED):
            convert(value)


def test_an_unknown_agent_is_refused_with_the_nearest_name(tmp_path):
    with pytest.raises(ValueError, match="Did you mean 'greedy'"):
        tp.SoloEnv(opponents="gredy")
    with pytest.raises(FileNotFoundError, match="missing"):
        tp.load_agent(tmp_path / "missing.safetensors")
    with pytest.raises(TypeError, match="text or a path"):
        tp.load_agent(None)


def test_an_opponents_illegal_move_is_blamed_on_it_and_reset_recovers():
    class Cheat(Wanderer):
        cheating = True

        def act(self, obs):
            return obs["action_mask"].argmin() if self.cheating else super().act(obs)

    cheat = Cheat(0)
    env = tp.SoloEnv(2, cheat, seat=1, decks=4, rounds=(1,), on_illegal="forfeit")
    with pytest.raises(tp.IllegalActionError, match="'Cheat' played an illegal move"):
        env.reset(options={"position": Scene("5C 9S", "6C").start})
    cheat.cheating = False
    env.reset()
    assert env.action_masks().any()


@pytest.mark.parametrize("name", ["random", "greedy"])
def test_an_agent_refuses_what_is_not_an_observation(name):
    env, agent = started(), tp.load_agent(name)
    obs = env.last()[0]
    vector, mask = obs["observation"], obs["action_mask"]
    waiting = next(seat for seat in env.agents if seat != env.agent_selection)
    for garbage, cause in [
        (vector, "a dict"),
        (None, "a dict"),
        ({"observation": vector}, "a dict"),
        (obs | {"observation": vector[:-1]}, "shapes"),
        (obs | {"observation": env.state()}, "shapes"),
        (obs | {"action_mask": mask[:3]}, "shapes"),
        (obs | {"observation": np.zeros_like(vector)}, "out of range"),
        (obs | {"observation": np.full_like(vector, 127)}, "out of range"),
        (obs | {"observation": -vector}, "out of range"),
        (env.observe(waiting), "not to act"),
    ]:
        with pytest.raises(REFUSED, match=cause):
            agent.act(garbage)


@pytest.mark.parametrize("name", ["random", "greedy"])
def test_noise_within_the_spaces_bounds_reads_nothing_out_of_range(name):
    space, chance = tp.SoloEnv().observation_space, np.random.default_rng(0)
    agent, mask = tp.load_agent(name, seed=0), np.ones(304, np.int8)
    for allow_offer in (0, 1):
        mask[:3] = allow_offer
        rows = chance.integers(space.high // 2 + 1, space.high + 1, (50, len(space.high)))
        assert mask[agent.act_batch(rows, np.tile(mask, (50, 1)))].all()
