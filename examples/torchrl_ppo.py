"""TorchRL's PettingZooWrapper: PPO in self-play, with one masked policy for all seats."""

import argparse

import torch
from tensordict import TensorDict
from tensordict.nn import InteractionType, TensorDictModule
from torchrl.envs import DTypeCastTransform, PettingZooWrapper, TransformedEnv, check_env_specs
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss

import tenpennies_env as tp

VECTOR = ("observation", "observation")


def make_env() -> TransformedEnv:
    table = tp.env(players=2, rounds=[1], reshuffles=0, reward="score")
    group_map = {"seats": table.possible_agents}
    wrapper = PettingZooWrapper(table, group_map=group_map, use_mask=True, seed=0)
    to_float = DTypeCastTransform(torch.int8, torch.float32, in_keys=[("seats", *VECTOR)])
    # A cached action spec would keep the first step's mask, and random actions would be illegal.
    return TransformedEnv(wrapper, to_float, cache_specs=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=20)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    env = make_env()
    check_env_specs(env)
    inputs = env.observation_spec["seats", *VECTOR].shape[-1]
    actions = env.observation_spec["seats", "action_mask"].shape[-1]
    actor = ProbabilisticActor(
        TensorDictModule(MLP(inputs, actions, num_cells=[128]), [VECTOR], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        default_interaction_type=InteractionType.RANDOM,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(inputs, 1, num_cells=[128]), in_keys=[VECTOR])
    ppo = ClipPPOLoss(actor, critic)
    optimizer = torch.optim.Adam(ppo.parameters(), 3e-4)

    def policy(step: TensorDict) -> TensorDict:
        return step.set("seats", actor(step["seats"]))

    for number in range(1, arguments.games + 1):
        with torch.no_grad():
            game = env.rollout(10_000, policy, trust_policy=True)
            seats = critic(game["seats"])
        seats["value_target"] = game["next", "seats", "reward"].flip(0).cumsum(0).flip(0)
        seats["advantage"] = seats["value_target"] - seats["state_value"]
        # Every seat is observed at every step, and "mask" marks the one that moved.
        decisions = seats[seats["mask"]]

        losses = ppo(decisions)
        loss = losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"Game {number}: {len(decisions)} decisions, loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
