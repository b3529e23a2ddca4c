"""A network's own loss gets the true hands, and its policy never does."""

from pathlib import Path

import numpy as np
import pytest
import torch
from networks import Hooks, Plain
from torch import nn

import tenpennies_env as tp
from tenpennies_env.training import RankNetwork, Settings, train
from tenpennies_env.training.ppo.extra_loss import true_hands

SMALL = {"tables": 16, "rollout": 512, "batch": 128, "rounds": (1,)}


class Counting(Plain):
    """Learns how many cards the left neighbour holds, which it can see."""

    def __init__(self):
        super().__init__()
        self.count = nn.Linear(96, 1)

    def forward(self, ranks, table):
        return *super().forward(ranks, table), {"cards": self.count(table)[:, 0]}

    def extra_loss(self, third, batch):
        return {"count": (third["cards"] - batch.hands[:, 1].sum(1) / 11).square().mean()}


def test_it_is_learned_and_logged_and_play_ignores_the_third_output(tmp_path):
    losses = []
    note = Hooks(
        rollout_end=lambda model: losses.append(model.logger.name_to_value.get("train/count"))
    )
    train(
        Settings(**SMALL, steps=20_000, learning_rate=0.02),
        tmp_path,
        network=Counting,
        callback=note,
    )
    assert losses[-1] < losses[1] / 20
    assert b"train/count" in next((tmp_path / "tensorboard").iterdir()).read_bytes()
    assert tp.evaluate(tp.load_agent(tmp_path, network=Counting), games=2, rounds=[2]).games == 2


def test_the_only_update_of_a_short_run_is_logged(tmp_path):
    train(Settings(**SMALL, steps=1), tmp_path, network=Counting)
    assert b"train/count" in next((tmp_path / "tensorboard").iterdir()).read_bytes()


def test_the_batch_holds_what_the_manual_says(tmp_path):
    batches = []

    def network():
        ours = RankNetwork(8, 8)
        ours.extra_loss = lambda third, batch: batches.append((third, batch)) or {}
        return ours

    model = train(
        Settings(**SMALL, players=(2, 3), steps=512, learning_rate=0, precision="fp32"),
        tmp_path,
        network=network,
    )
    third, batch = batches[-1]
    ranks, table = batch.inputs
    assert (third, batch.logits.requires_grad, batch.values.requires_grad) == (None, True, True)
    assert torch.allclose(model.policy.network(*batch.inputs)[0], batch.logits)
    assert batch.mask[range(len(table)), batch.choices].all()
    assert (batch.advantages.mean().abs() < 1e-4, batch.returns.shape) == (True, batch.values.shape)
    held = batch.hands.sum(2)
    assert ((held > 0).sum(1) == table[:, 19] * 8).all()
    np.testing.assert_allclose(held[:, :2], table[:, [42, 65]] * 11, atol=0.4)
    assert ((batch.hands[:, 0, :52].view(-1, 13, 4).sum(2) > 0) == ranks[:, :13, 0]).all()
    assert type(tp.load_agent(tmp_path)) is type(tp.load_agent("novice"))


def test_the_hands_start_with_the_movers_and_go_left():
    game = tp.Game(tp.Options(5), seed=3)
    while not game.actor:
        game.step(game.legal_actions()[0])
    hands = true_hands(game.states, np.array([0]))[0]
    for place in range(5):
        held = game.position()["hands"][(game.actor + place) % 5]
        assert np.repeat(range(53), hands[place]).tolist() == sorted(map(tp.card_id, held))
    assert (game.actor > 0, hands[5:].any()) == (True, False)


@pytest.mark.parametrize(
    ("loss", "cause"),
    [
        (lambda batch: batch.values.mean(), "dict of named scalars"),
        (lambda batch: {"mine": batch.values}, "take its mean"),
        (lambda batch: {"entropy": batch.values.mean()}, "another name"),
        (lambda batch: {"mine": batch.values.mean() / 0}, "NaN or infinity as 'mine'"),
        (lambda batch: {"mine": batch.cards}, r"AttributeError.*test_extra_loss.py"),
    ],
)
def test_a_faulty_loss_is_refused_before_the_folder_is_made(loss, cause, tmp_path):
    network = type("Faulty", (Plain,), {"extra_loss": lambda self, third, batch: loss(batch)})
    with pytest.raises(ValueError, match=cause):
        train(Settings(**SMALL, steps=512), tmp_path / "run", network=network)
    assert not Path(tmp_path, "run").exists()
