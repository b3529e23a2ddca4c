"""TorchRL's PPO with the package's network, on a batched environment against greedy."""

import argparse
import time
from typing import Any

import torch
from tensordict import TensorDict
from tensordict.nn import InteractionType, TensorDictModule, TensorDictSequential
from torchrl.data import Binary, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase
from torchrl.modules import MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import tenpennies_env as tp
from tenpennies_env.training import RankNetwork, Soap, TableVecEnv, save_model

TABLES, HORIZON, MINIBATCH, LEARNING_RATE = 256, 32, 1024, 0.004


class Tables(EnvBase):  # type: ignore[misc]
    """Many tables as one environment, which shows the features and takes their 114 choices."""

    def __init__(self) -> None:
        super().__init__(batch_size=[TABLES])
        self.tables = TableVecEnv(TABLES, players=2, opponents="greedy", reward="score", seed=0)
        self.observations: Any = self.tables.reset()
        self.observation_spec = Composite(
            ranks=Unbounded((TABLES, 14, 32)),
            table=Unbounded((TABLES, 96)),
            mask=Binary(114, (TABLES, 114), dtype=torch.bool),
            shape=[TABLES],
        )
        self.action_spec = Categorical(114, (TABLES,))
        self.reward_spec = Unbounded((TABLES, 1))

    def _reset(self, _: TensorDict | None = None) -> TensorDict:
        """A finished table has already been dealt its next game."""
        self.seen = seen = tp.features(self.observations, self.tables.action_masks())
        return TensorDict(ranks=seen.ranks, table=seen.table, mask=seen.mask, batch_size=TABLES)

    def _step(self, step: TensorDict) -> TensorDict:
        actions = self.seen.actions[range(TABLES), step["action"].numpy()]
        observations, rewards, done, _ = self.tables.step(actions)
        self.observations = observations
        return self._reset().update({"reward": rewards[:, None], "done": done[:, None]})

    def _set_seed(self, seed: int | None) -> None:
        self.tables.seed(seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--games", type=int, default=2000, help="for the closing evaluation")
    parser.add_argument("--out", default="torchrl_ppo.safetensors", help="where the agent is saved")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    env, network = Tables(), RankNetwork()

    body = TensorDictModule(network, ["ranks", "table"], ["logits", "value"])
    critic = TensorDictModule(lambda value: value[..., None], ["value"], ["state_value"])
    actor = ProbabilisticActor(
        body,
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        default_interaction_type=InteractionType.RANDOM,
        return_log_prob=True,
    )
    # The critic reads what the actor's pass through the shared network has left.
    ppo = ClipPPOLoss(
        actor,
        critic,
        entropy_coeff=0.01,
        critic_coeff=2.0,
        loss_critic_type="l2",
        normalize_advantage=True,
        functional=False,
    )
    advantage = GAE(gamma=1.0, lmbda=0.85, value_network=None)
    optimizer = Soap(network.parameters())
    valued = TensorDictSequential(body, critic)

    step, decisions, start = env.reset(), 0, time.monotonic()
    while (left := 1 - (time.monotonic() - start) / (60 * arguments.minutes)) > 0:
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * left
        with torch.no_grad():
            steps: list[Any] = []
            for _ in range(HORIZON):
                played, step = env.step_and_maybe_reset(critic(actor(step)))
                steps.append(played)
            rollout: Any = torch.stack(steps, dim=1)
            values = [rollout["state_value"][:, 1:], valued(step.clone())["state_value"][:, None]]
            rollout["next", "state_value"] = torch.cat(values, dim=1)
            rows = advantage(rollout).exclude("next").reshape(-1)
        for picks in torch.randperm(len(rows)).chunk(len(rows) // MINIBATCH):
            losses = ppo(rows[picks])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()
        decisions += len(rows)

    print(f"Trained for {decisions:,} decisions.")
    save_model(network, arguments.out)
    print(tp.evaluate(arguments.out, against="greedy", games=arguments.games, seed=2026))


if __name__ == "__main__":
    main()
