"""The trainer is Stable-Baselines3's PPO: its loss, its settings and its callbacks' clock."""

import numpy as np
import pytest
import torch
from networks import Hooks, Raw
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.logger import Logger

from tenpennies_env.training import RankPolicy, Settings, TableVecEnv, train
from tenpennies_env.training.compute.threads import Threads
from tenpennies_env.training.ppo.gradients import CompiledGradients, Gradients
from tenpennies_env.training.ppo.loss import Terms, loss_gradients
from tenpennies_env.training.ppo.rollout_buffer import Played

SMALL = {"tables": 16, "rollout": 512, "batch": 128, "rounds": (1,), "precision": "fp32"}


def gradient_of(model, rows, way=Gradients, threads=1):
    model.collector.threads, buffer = Threads(threads), model._trajectories
    gradients = way(model.collector, buffer, model._terms())
    gradients.backpropagate(rows, buffer.scaled_advantages(rows, normalized=True))
    return gradients, torch.cat([each.grad.flatten() for each in gradients.parameters])


def test_on_one_batch_the_gradient_is_that_of_stock_maskable_ppo(tmp_path):
    # With a high rate the policy has moved far since the rollout, so the clipping matters.
    settings = Settings(
        **SMALL, steps=512, teacher=None, entropy=0.1, learning_rate=0.05, learn_from=1
    )
    ours = train(settings, tmp_path, network=Raw)
    buffer, rows = ours._trajectories, ours._usable[:128]
    gradient_of(ours, rows)

    same = {"ent_coef": 0.1, "vf_coef": 2.0, "max_grad_norm": 1e9, "learning_rate": 0}
    shape = {"n_steps": 128, "batch_size": 128, "n_epochs": 1}
    stock = MaskablePPO(RankPolicy, TableVecEnv(1), policy_kwargs={"network": Raw}, **shape, **same)
    stock.policy.load_state_dict(ours.policy.state_dict())
    kept, filled = buffer.decisions, stock.rollout_buffer
    for name, column in {
        "observations": buffer.inputs[0],
        "action_masks": kept.choices >= 0,
        "actions": kept.picks[:, None],
        "log_probs": kept.log_chances,
        "values": kept.values,
        "advantages": buffer.advantages,
        "returns": kept.values + buffer.value_errors,
    }.items():
        getattr(filled, name)[:, 0] = column[rows]
    filled.full = True
    stock.set_logger(Logger(None, []))
    stock.train()
    assert stock.logger.name_to_value["train/clip_fraction"] > 0.1
    for found, meant in zip(ours.policy.parameters(), stock.policy.parameters(), strict=True):
        # The stock one divides advantages by the spread of a sample, and so by 0.4% more.
        assert (found.grad - meant.grad).norm() < 0.005 * meant.grad.norm()


@pytest.mark.parametrize("term", ["policy", "value", "entropy", "imitation", "holding"])
def test_each_term_of_the_loss_has_the_gradient_that_torch_works_out(term):
    torch.manual_seed(0)
    mask = torch.rand(50, 9) < 0.6
    mask[:, :2] = True
    logits, values = torch.randn(50, 9, requires_grad=True), torch.randn(50, requires_grad=True)
    reference, (old_values, advantages, returns, scales, drift) = (
        torch.randn(50, 9),
        torch.randn(5, 50),
    )
    picks, taught = mask.float().multinomial(2, replacement=True).T.contiguous()
    new, held = (
        torch.distributions.Categorical(logits=each.masked_fill(~mask, -1e9))
        for each in (logits, reference)
    )
    old_log_chances = new.log_prob(picks).detach() + 0.3 * drift
    ratio = (new.log_prob(picks) - old_log_chances).exp()
    clipped = old_values + (values - old_values).clamp(-0.7, 0.7)
    losses = {
        "policy": -torch.min(advantages * ratio, advantages * ratio.clamp(0.8, 1.2)),
        "value": (scales * (clipped - returns)).square(),
        "entropy": -new.entropy(),
        "imitation": -new.log_prob(taught),
        "holding": torch.distributions.kl_divergence(held, new),
    }
    meant = torch.autograd.grad(3 * losses[term].mean(), (logits, values), materialize_grads=True)

    columns = mask, picks, taught, old_log_chances, old_values, advantages, returns, scales
    terms = Terms(**{name: 3.0 * (name == term) for name in losses}, clip=0.2, value_clip=0.7)
    outputs = (each.detach().numpy() for each in (logits, values, reference))
    *found, measures = loss_gradients(
        *outputs, Played(*(each.numpy() for each in columns)), terms, 50
    )
    for ours, torchs in zip(found, meant, strict=True):
        np.testing.assert_allclose(ours, torchs, atol=1e-6)
    logged = losses["policy"], losses["value"], new.entropy(), ratio - 1 - ratio.log()
    assert list(measures.values()) == pytest.approx([each.mean().item() for each in logged], 1e-5)


@pytest.mark.parametrize(
    ("rank_width", "table_width", "blocks"), [(64, 128, 1), (8, 24, 2), (70, 200, 3), (1, 1, 1)]
)
def test_the_compiled_gradient_is_autograds_on_any_number_of_threads(
    rank_width, table_width, blocks, tmp_path
):
    sizes = {"rank_width": rank_width, "table_width": table_width, "blocks": blocks}
    model = train(Settings(**SMALL | sizes, steps=512), tmp_path)
    is_offer = model._trajectories.decisions.choices[model._usable, 1] >= 0

    def gaps(rows, threads):
        meant = [each.grad for each in gradient_of(model, rows)[0].parameters]
        found = gradient_of(model, rows, CompiledGradients, threads)[0].parameters
        pairs = zip(found, meant, strict=True)
        return max((each.grad - right).norm() / (right.norm() + 1e-6) for each, right in pairs)

    for rows in (model._usable, model._usable[is_offer][:48]):
        for threads in (1, 3, 20):
            # Rounding may put a unit on the other side of its ReLU, but not in all three batches.
            assert min(gaps(rows[first::3], threads) for first in range(3)) < 1e-4


@pytest.mark.parametrize("longest", [1e-3, 1e3])
def test_the_compiled_gradient_is_clipped_as_torch_would(longest, tmp_path):
    model, clipped = train(Settings(**SMALL, steps=512), tmp_path), []
    for way in (Gradients, CompiledGradients):
        gradient_of(model, model._usable[:128], way)[0].clip(longest)
        clipped.append(torch.cat([each.grad.flatten() for each in model.policy.parameters()]))
    assert (clipped[0] - clipped[1]).norm() < 1e-4 * clipped[0].norm()


@pytest.mark.parametrize("change", ["frozen", "hook", "layer's hook", "bf16"])
def test_what_only_autograd_does_takes_effect_on_the_stock_network(change, tmp_path):
    seen = []

    def meddle(model):
        layer = model.policy.network["table_out"]
        seen.append(layer.weight.detach().clone())
        if change == "frozen":
            layer.weight.requires_grad_(False)
        elif change == "hook":
            layer.weight.register_hook(torch.zeros_like)
        elif change == "layer's hook":
            model.policy.network["critic_out"].register_full_backward_hook(
                lambda *_: seen.append("called")
            )

    def weight_after(name, **more):
        settings = Settings(**SMALL | more, steps=512)
        model = train(settings, tmp_path / name, callback=Hooks(training_start=meddle))
        return model.policy.network["table_out"].weight

    after = weight_after("run")
    assert torch.equal(after, seen[0]) == (change in ("frozen", "hook"))
    assert (len(seen) > 1) == (change == "layer's hook")
    if change == "bf16":
        assert not torch.equal(after, weight_after("coarse", precision="bf16"))


def test_the_entropy_bonus_moves_to_its_final_weight_and_takes_effect(tmp_path):
    def run(name, **more):
        weights, entropies = [], []
        hooks = Hooks(
            rollout_end=lambda model: weights.append(model.ent_coef),
            training_end=lambda model: entropies.append(
                model.logger.name_to_value["train/entropy"]
            ),
        )
        train(
            Settings(**SMALL, steps=8192, entropy=0, learning_rate=0.03, teacher_weight=1, **more),
            tmp_path / name,
            callback=hooks,
        )
        return weights, entropies[0]

    (_, low), (weights, high) = run("plain"), run("rising", final_entropy=4)
    assert weights == pytest.approx(np.arange(16) / 4)
    assert high > low + 0.1


@pytest.mark.parametrize("optimizer", ["soap", "adam"])
def test_weight_decay_shrinks_the_weights(optimizer, tmp_path):
    def size(decay):
        settings = Settings(**SMALL, steps=2048, optimizer=optimizer, weight_decay=decay)
        return np.linalg.norm(train(settings, tmp_path / str(decay)).policy.parameters_to_vector())

    # Four updates, each of which takes its learning rate times the decay off.
    assert size(10) / size(0) == pytest.approx(np.prod(1 - 0.05 * np.arange(1, 5) / 4), abs=0.02)


def clock_readings(learn, folder):
    readings, clips = [], []

    def start(model):
        model.clip_range = lambda left: clips.append(left) or 0.2
        model.lr_schedule = lambda left: 0.01 * left

    def step(model):
        rate = model.policy.optimizer.param_groups[0]["lr"] if model.num_timesteps > 512 else None
        total = hooks.locals["total_timesteps"], model._total_timesteps
        readings.append((model.num_timesteps, *total, model._current_progress_remaining, rate))

    hooks = Hooks(training_start=start, step=step)
    learn([hooks, CheckpointCallback(50, folder)])
    return readings, sorted(set(clips)), sorted(path.name for path in folder.iterdir())


def test_callbacks_see_the_clock_of_the_stock_algorithm(tmp_path):
    stock = MaskablePPO(RankPolicy, TableVecEnv(16, 2), n_steps=32, n_epochs=1, batch_size=512)
    meant = clock_readings(lambda callbacks: stock.learn(2048, callbacks), tmp_path / "stock")
    settings = Settings(**SMALL, steps=2048)
    assert (
        clock_readings(lambda c: train(settings, tmp_path / "run", callback=c), tmp_path / "ours")
        == meant
    )


def test_callbacks_see_episodes_and_evaluations(tmp_path):
    episodes, logged = [], set()

    def step(model):
        assert [bool(info) for info in hooks.locals["infos"]] == hooks.locals["dones"].tolist()
        episodes.extend(info for info in hooks.locals["infos"] if "episode" in info)
        logged.update(model.logger.name_to_value)

    hooks = Hooks(step=step)
    model = train(
        Settings(**SMALL, steps=4096, eval_every=2048, eval_games=2), tmp_path, callback=hooks
    )
    assert len(episodes) > 20
    assert list(model.ep_info_buffer) == [info["episode"] for info in episodes[-100:]]
    for info in episodes:
        own, other = np.roll(info["scores"], -info["seat"])
        assert info["episode"]["r"] == pytest.approx((other - own) / 100)
    assert {"evaluation/greedy/2_seats/win_rate", "train/value_loss"} <= logged
    assert b"rollout/ep_rew_mean" in next((tmp_path / "tensorboard").iterdir()).read_bytes()


def test_in_a_run_of_minutes_the_progress_falls_and_the_total_follows_its_pace(tmp_path):
    seen = []
    hooks = Hooks(
        rollout_end=lambda m: seen.append((m._current_progress_remaining, m._total_timesteps))
    )
    model = train(Settings(**SMALL, minutes=0.02), tmp_path, callback=hooks)
    left, totals = zip(*seen, strict=True)
    assert list(left) == sorted(left, reverse=True)
    assert totals[-1] * (1 - left[-1]) == pytest.approx(model.num_timesteps - 512, abs=1)


@pytest.mark.parametrize("name", ["rewards", "dones", "actions"])
def test_a_callback_that_changes_its_locals_is_told_the_way(name, tmp_path):
    def change(_):
        hooks.locals[name][0] = not np.any(hooks.locals[name][0])

    hooks = Hooks(step=change)
    with pytest.raises(ValueError, match=rf"changed locals\['{name}'\].*shape_reward"):
        train(Settings(**SMALL, steps=512), tmp_path, callback=hooks)


def test_the_stock_buffer_says_where_the_rollout_is(tmp_path):
    def read(model):
        buffer = model.rollout_buffer
        for use in (lambda: buffer.advantages, buffer.size, lambda: next(buffer.get())):
            with pytest.raises(AttributeError, match="extra_loss gets the advantages"):
                use()
            told.append(use)

    told = []
    train(Settings(**SMALL, steps=512), tmp_path, callback=Hooks(rollout_end=read))
    assert len(told) == 3


def test_an_extra_loss_that_comes_late_is_refused(tmp_path):
    model = train(Settings(**SMALL, steps=512), tmp_path)
    model.policy.network.extra_loss = lambda third, batch: {"late": batch.values.mean()}
    with pytest.raises(ValueError, match="extra_loss from the start"):
        model.learn(512)
