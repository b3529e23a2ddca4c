"""Each example, briefly, as a user would run it. Masks must work: an illegal move would raise."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import tenpennies_env as tp
from tenpennies_env.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path):
    def run(command, folder=EXAMPLES):
        name, *flags = command.split()
        result = subprocess.run(
            [sys.executable, folder / name, *flags],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture
def run_here(in_a_scratch_folder, monkeypatch, capsys):
    """In this process, which spares each example the seconds that importing torch takes."""

    def run(command):
        name, *flags = command.split()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", [name, *flags])
            patch.syspath_prepend(EXAMPLES)
            runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        # What it saved must find its network again without this help.
        sys.modules.pop(Path(name).stem, None)
        return capsys.readouterr().out

    return run


def test_the_aec_loop_pays_the_lowest_score(run):
    seats = re.findall(r"(\d+) points, reward (\S+)", run("aec_loop.py"))
    rewards = [float(reward) for _, reward in sorted(seats, key=lambda seat: int(seat[0]))]
    assert rewards == [1.0, -0.33, -0.33, -0.33]


@pytest.mark.parametrize(
    "command",
    [
        "maskable_ppo.py --steps 1",
        "own_network.py --steps 1",
        "guess_hand.py --steps 1",
        "lost_games.py --steps 1 --players 2",
        "memory.py --steps 1",
        "q_lambda.py --minutes 0.01",
        "batch_ppo.py --updates 2",
        "clone_champion.py --records 4 --minutes 0.01",
        pytest.param("torchrl_ppo.py --minutes 0.01", marks=pytest.mark.other_trainer),
        pytest.param("tianshou_ppo.py --minutes 0.01", marks=pytest.mark.other_trainer),
    ],
)
def test_an_example_trains_and_saves_an_agent(run_here, command, tmp_path):
    output = run_here(f"{command} --games 2")
    assert "against greedy: 2 games" in output
    assert "Trained for 0" not in output
    (agent,) = [*tmp_path.glob("*.safetensors"), *tmp_path.glob("runs/*")]
    assert main(["evaluate", str(agent), "--games=2", "--rounds=2", "--allow-code"]) == 0


def test_maskable_ppo_trains_with_several_processes(run, tmp_path):
    # The shortest run is one rollout, and two tables take long to fill that of 256.
    source = (EXAMPLES / "maskable_ppo.py").read_text(encoding="utf-8")
    (tmp_path / "short.py").write_text(source.replace("TABLES = 256", "TABLES = 32"), "utf-8")
    output = run("short.py --steps 1 --processes 2 --games 2", tmp_path)
    assert "against greedy: 2 games" in output
    assert "Trained for 1024 steps" in output
    (agent,) = tmp_path.glob("*.safetensors")
    assert tp.evaluate(agent, games=2, rounds=[2]).games == 2


def test_an_agent_of_ones_own_joins_a_tournament(run, tmp_path):
    assert "PairKeeper" in run("own_agent.py --games 4")
    assert "PairKeeper" in (tmp_path / "tournament.html").read_text(encoding="utf-8")


def test_a_search_on_public_names_plays_its_network():
    searcher = runpy.run_path(EXAMPLES / "look_ahead.py")["LookAhead"](worlds=4)
    assert tp.evaluate(searcher, "random", games=2, rounds=[1, 5]).win_rate == 1


def test_a_text_agent_plays_through_one_function(run, tmp_path):
    (tmp_path / "my_model.py").write_text(
        "def ask(prompt):\n"
        "    assert 'no runs' in prompt\n"
        "    return 'Well.\\n**Draw.**' if 'is on offer' in prompt else 'I fold.'\n"
    )
    assert "random ones: 0 of" in run("text_agent.py --games 2")
    output = run("text_agent.py --games 2 --ask my_model:ask")
    assert re.search(r"random ones: [1-9]\d* of .* in 2 of its games", output)


def test_ppo_on_a_batch_keeps_each_seat_to_its_own_trajectory():
    import torch

    example = runpy.run_path(EXAMPLES / "batch_ppo.py")
    # One table. The third move ends a game, and the next game is still going when the rollout ends.
    steps = {
        "seats": [0, 1, 0, 1, 0, 1],
        "values": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6],
        "rewards": [[0, 0], [2, -2], [1, -1], [0, 0], [-3, 3], [0, 0]],
        "done": [False, False, True, False, False, False],
    }
    fields = dict.fromkeys(example["Rollout"]._fields)
    fields |= {name: torch.tensor(column)[:, None] for name, column in steps.items()}
    fields["rewards"] = fields["rewards"].float()
    advantages = example["advantages_by_seat"](example["Rollout"](**fields))
    first = 2 + 0.3 - 0.1 + example["GAE_LAMBDA"] * (1 - 0.3)
    expected = [first, -3 - 0.2, 1 - 0.3, 3 + 0.6 - 0.4, 0, 0]
    assert advantages[:, 0].tolist() == pytest.approx(expected)


@pytest.mark.other_trainer
def test_the_pettingzoo_wrappers_of_other_libraries_follow_the_mask():
    from tianshou.env import PettingZooEnv
    from torchrl.envs import PettingZooWrapper

    def short():
        return tp.env(players=2, rounds=[1], reshuffles=0)

    game = PettingZooWrapper(short(), use_mask=True, seed=0).rollout(10_000)
    assert game["next", "done"][-1].all()
    table = PettingZooEnv(short())
    (obs, _), over = table.reset(seed=0), False
    while not over:
        obs, rewards, over, _, _ = table.step(obs["mask"].index(True))
    assert sum(rewards) == 0
