"""Training learns, repeats exactly, and keeps each seat's trajectory apart."""

import json
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from runs import used, weights
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.monitor import Monitor

import tenpennies_env as tp
from tenpennies_env.agents.network.inputs import FEATURES
from tenpennies_env.agents.network.storage import read_model
from tenpennies_env.cli import main
from tenpennies_env.training import Settings, train
from tenpennies_env.training.league.table_mix import table_mix
from tenpennies_env.training.ppo.rollout_buffer import Trajectories
from tenpennies_env.training.run_folders.checkpoint import MAX_POINTS, Progress

SMALL = {"tables": 16, "rollout": 512, "batch": 256, "rounds": (1,), "steps": 1024}
SMALL_FLAGS = ["--tables=16", "--rollout=512", "--batch=256", "--rounds=1", "--steps=1024"]


def test_training_learns(tmp_path):
    def win_rate(steps):
        settings = Settings(
            steps=steps, teacher=None, rounds=(1,), tables=128, rollout=4096, batch=512
        )
        train(settings, tmp_path / str(steps))
        return tp.evaluate(tmp_path / str(steps), rounds=(1,), games=400, workers=1).win_rate

    assert win_rate(1) < 0.15
    assert win_rate(250_000) > 0.35


def test_a_run_in_steps_repeats_exactly(tmp_path):
    league = {"players": (2, 3), "opponents": ("self", "past", "random"), "past_every": 512}
    for name, seed in (("first", 0), ("again", 0), ("other", 1)):
        train(Settings(**SMALL | league | {"steps": 2048, "seed": seed}), tmp_path / name)
    assert (weights(tmp_path / "first") == weights(tmp_path / "again")).all()
    assert (weights(tmp_path / "first") != weights(tmp_path / "other")).any()


@pytest.mark.draws_curve
def test_the_command_writes_a_run_folder_and_reports(tmp_path, capsys):
    run = tmp_path / "run"
    arguments = ["--out", str(run), "--opponents", "novice", "--players", "2,3", "--games", "6"]
    assert main(["train", *SMALL_FLAGS, *arguments]) == 0
    printed = capsys.readouterr()
    assert "100%" in printed.err
    assert "Against greedy at 3 seats" in printed.out
    saved = json.loads((run / "run.json").read_text())
    assert (saved["format"], saved["settings"]["opponents"]) == (4, ["novice"])
    assert (run / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert b"train/value_loss" in next((run / "tensorboard").iterdir()).read_bytes()
    assert tp.load_agent(run).act(tp.Game(seed=0).observe()) in (0, 2)


def test_exploit_trains_against_the_agent_alone(tmp_path, capsys):
    assert main(["exploit", "novice", *SMALL_FLAGS, "--games=4", "--out", str(tmp_path)]) == 0
    assert "Against 'novice' at 2 seats it wins" in capsys.readouterr().out
    assert read_model(tmp_path).notes["settings"]["opponents"] == ["novice"]


def test_init_starts_from_a_trained_agent(tmp_path):
    train(Settings(**SMALL, rank_width=8), tmp_path / "first")
    train(
        Settings(**SMALL, init=tmp_path / "first", learning_rate=0, seed=1, eval_games=2),
        tmp_path / "second",
    )
    assert (weights(tmp_path / "first") == weights(tmp_path / "second")).all()


def test_a_teacher_is_imitated(tmp_path):
    train(Settings(**SMALL | {"steps": 20_000}, teacher="greedy", teacher_weight=1), tmp_path)
    pupil, greedy = tp.load_agent(tmp_path, deterministic=True), tp.load_agent("greedy")
    batch, agreement = tp.BatchEnv(16, 2, seed=9, rounds=(1,)), []
    step = batch.reset()
    for _ in range(40):
        taught = greedy.act_batch(step.observation, step.action_mask)
        agreement.append(pupil.act_batch(step.observation, step.action_mask) == taught)
        step = batch.step(taught)
    assert np.mean(agreement) > 0.6


def test_late_starts_begin_in_any_later_round_with_any_pennies(tmp_path):
    settings = SMALL | {"tables": 32, "rounds": (1, 5, 7), "late_starts": 0.7, "pennies": 2}
    games = train(Settings(**settings), tmp_path).env._arena.games
    first_rounds = games["plays_round"].argmax(axis=1) + 1
    assert set(first_rounds) == {1, 5, 7}
    assert set(games["penny_limit"][first_rounds == 1]) == {2}
    assert set(games["penny_limit"][first_rounds > 1]) == {0, 1, 2}


def test_a_users_torch_opponent_works_beside_bf16_and_a_failed_start_frees_the_folder(tmp_path):
    settings = Settings(**SMALL, opponents="mine", precision="bf16")
    failing = partial(SimpleNamespace, act=lambda _: 1 / 0)
    with pytest.raises(tp.AgentError, match="'mine' raised ZeroDivisionError"):
        train(settings, tmp_path, load_opponent=lambda _: failing)
    mine = tp.SB3Agent(MaskablePPO("MlpPolicy", tp.SoloEnv(players=2), n_steps=64))
    assert train(settings, tmp_path, load_opponent=lambda _: mine).num_timesteps == 1024


def test_the_learner_is_a_maskable_ppo_that_callbacks_work_with(tmp_path):
    solo = Monitor(tp.SoloEnv(players=2, rounds=(1,)))
    judge = MaskableEvalCallback(solo, n_eval_episodes=1, eval_freq=60, verbose=0)
    saver = CheckpointCallback(50, str(tmp_path / "zips"))
    with pytest.warns(UserWarning, match="not of the same type"):
        model = train(Settings(**SMALL), tmp_path / "run", callback=[judge, saver])
    assert isinstance(model, MaskablePPO)
    assert judge.last_mean_reward in (-1, 0, 1)
    obs = tp.Game(seed=0).observe()
    assert tp.SB3Agent(MaskablePPO.load(next((tmp_path / "zips").iterdir()))).act(obs) in (0, 2)
    policy = model.policy
    chances = policy.get_distribution(
        policy.obs_to_tensor(obs["observation"])[0], obs["action_mask"]
    )
    expected = tp.load_agent(tmp_path / "run").probabilities(obs)
    np.testing.assert_allclose(chances.distribution.probs.detach()[0], expected, atol=1e-5)


def test_balanced_table_sizes_are_learned_from_alike():
    buffer, rows = Trajectories(size=8, shape=(1, 8), inputs=FEATURES), np.arange(8)
    buffer.decisions.players[:8] = [2, 2, 2, 2, 8, 8, 8, 8]
    buffer.advantages[:8] = [10, -20, 30, -40, 1, -2, 3, -4]
    assert sorted(buffer.largest_advantages(rows, 0.5)) == [0, 1, 2, 3]
    buffer.balance_sizes(rows)
    assert sorted(buffer.largest_advantages(rows, 0.5)) == [2, 3, 6, 7]


def test_each_seat_has_its_own_trajectory():
    buffer = Trajectories(size=8, shape=(1, 2), inputs=FEATURES)
    # Seat, value, what the step pays each seat, and whether it ends the game.
    steps = [(0, 1, (0, 0), 0), (1, 10, (2, -2), 0), (0, 3, (5, -5), 1), (1, 20, (0, 0), 0)]
    for seat, value, paid, done in steps:
        buffer.add(np.array([0]), np.array([seat]))[1].values[:] = value
        buffer.pay(np.array([paid], float), np.array([done], bool))
    assert buffer.finish(gamma=1.0, gae_lambda=0.5).tolist() == [0, 1, 2]
    assert buffer.advantages[:3].tolist() == [(2 + 3 - 1) + 0.5 * (5 - 3), -2 - 5 - 10, 5 - 3]
    assert buffer.value_errors[:3].tolist() == buffer.advantages[:3].tolist()
    buffer.finish(gamma=1.0, gae_lambda=0.0, value_lambda=1.0)
    assert (buffer.advantages[0], buffer.value_errors[0]) == (2 + 3 - 1, 2 + 5 - 1)


def test_the_largest_advantages_of_either_sign_are_learned_from():
    buffer = Trajectories(8, (1, 2), FEATURES)
    buffer.advantages[:6] = [0.1, -3, 0.2, 2, -0.3, 9]
    assert sorted(buffer.largest_advantages(np.arange(5), 0.4)) == [1, 3]


def test_varied_options_are_sound_and_leave_the_other_tables_standard():
    settings = used(players=(2, 8), varied_options=0.5)
    tables = table_mix(settings, np.random.default_rng(0))
    assert 0.45 < np.mean([table == tp.Options(table.players) for table in tables]) < 0.6
    assert {table.deck_count for table in tables if table.players == 2} == {1, 2, 3}
    assert {None, 0, 20} <= {table.pennies for table in tables}
    assert {0, 30} <= {table.reshuffles for table in tables}


def test_a_long_curve_stays_bounded_and_keeps_its_span():
    progress = Progress()
    for steps in range(2 * MAX_POINTS):
        progress.add_point({"steps": steps})
    curve = progress.curve
    assert len(curve) == MAX_POINTS
    assert (curve[0]["steps"], curve[-1]["steps"]) == (0, 2 * MAX_POINTS - 1)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--minutes=1"], "minutes or steps, not both"),
        (["--players=9"], "players must be from 2 to 8"),
        (["--players=8", "--decks=1"], "too few for 8 players"),
        (["--opponents", "gredy"], "Did you mean 'greedy'"),
        (["--device=abacus"], "device 'abacus' cannot be used"),
        (["--init=missing/run"], "no model file or run folder"),
        (["--init=greedy"], "'greedy' is scripted"),
        (["--learning-rate=nan"], "learning_rate must be from"),
        (["--epochs=1.5"], "epochs must be a whole number"),
        (["--tables=512"], "16 times tables"),
    ],
)
def test_a_mistake_gets_one_line_and_makes_no_folder(flags, cause, tmp_path, capsys):
    assert main(["train", *SMALL_FLAGS, *flags, "--out", str(tmp_path / "run")]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_the_reward_gives_way_to_winning_over_the_run(tmp_path):
    collector = train(Settings(**SMALL, players=(2, 3), final_reward="win"), tmp_path).collector
    assert collector.win_weight == 1
    now, collector.win_weight = collector.arena.now, 0.25
    now.done[:], now.done[:2], now.rewards[:] = False, True, 0.4
    now.final_scores[:2] = [[30, 20, 0], [5, 5, 9]]
    wins = np.array([[-1, 1, 0], [0.25, 0.25, -0.5], [0, 0, 0]])
    assert collector._rewards()[:3] == pytest.approx(0.3 + 0.25 * wins)
