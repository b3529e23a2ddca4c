"""Each example, briefly, as a user would run it. Masks must work: an illegal move would raise."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path):
    def run(command):
        name, *flags = command.split()
        result = subprocess.run(
            [sys.executable, EXAMPLES / name, *flags],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_the_aec_loop_pays_the_lowest_score(run):
    seats = re.findall(r"(\d+) points, reward (\S+)", run("aec_loop.py"))
    rewards = [float(reward) for _, reward in sorted(seats, key=lambda seat: int(seat[0]))]
    assert rewards == [1.0, -0.33, -0.33, -0.33]


@pytest.mark.parametrize("processes", [0, 2])
def test_stock_maskable_ppo_trains_against_the_champion(run, processes):
    output = run(f"maskable_ppo.py --steps 1024 --games 2 --processes {processes}")
    assert "Trained for 1024 steps" in output


def test_an_agent_of_ones_own_joins_a_tournament(run, tmp_path):
    assert "PairKeeper" in run("own_agent.py --games 4")
    assert "PairKeeper" in (tmp_path / "tournament.html").read_text(encoding="utf-8")


def test_ppo_trains_on_a_batch(run):
    assert "32,768 decisions: wins" in run("batch_ppo.py --updates 2 --games 2")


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
@pytest.mark.parametrize("command", ["torchrl_ppo.py --games 2", "tianshou_dqn.py --updates 2"])
def test_another_library_collects_and_learns(run, command):
    assert len(re.findall(r"[1-9]\d+ decisions, loss -?\d+\.\d+", run(command))) == 2
