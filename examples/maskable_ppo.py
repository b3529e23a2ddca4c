"""Stock MaskablePPO with the package's policy, which learns to beat greedy."""

import argparse
from typing import cast

from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import SubprocVecEnv, VecEnv

import tenpennies_env as tp
from tenpennies_env.training import PPO_SETTINGS, RankPolicy, TableVecEnv, save_model

TABLES = 256


def make_env() -> tp.SoloEnv:
    # A beginner never wins, but "score" tells it how badly it lost each round.
    return tp.SoloEnv(players=2, opponents="greedy", reward="score")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3_000_000)
    parser.add_argument("--processes", type=int, default=0, help="a SoloEnv in each: far slower")
    parser.add_argument("--games", type=int, default=2000, help="for the closing evaluation")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--out", default="maskable_ppo.safetensors", help="where the agent is saved"
    )
    arguments = parser.parse_args()

    env: VecEnv = TableVecEnv(TABLES, players=2, opponents="greedy", reward="score")
    settings = PPO_SETTINGS
    if arguments.processes:
        env = SubprocVecEnv([make_env] * arguments.processes)
        settings = settings | {"n_steps": settings["n_steps"] * TABLES // arguments.processes}
    model = MaskablePPO(RankPolicy, env, **settings, seed=arguments.seed, device="cpu", verbose=1)
    model.learn(arguments.steps, log_interval=50)
    env.close()

    print(f"Trained for {model.num_timesteps} steps.")
    save_model(cast(RankPolicy, model.policy).network, arguments.out)
    print(tp.evaluate(arguments.out, against="greedy", games=arguments.games, seed=2026))


# SubprocVecEnv's workers import this file, so it needs the guard.
if __name__ == "__main__":
    main()
