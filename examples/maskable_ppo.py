"""Stock MaskablePPO against the champion, in this process or in a SubprocVecEnv."""

import argparse

from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import SubprocVecEnv

import tenpennies_env as tp


def make_env() -> tp.SoloEnv:
    # A beginner never beats the champion, but "score" tells it how badly it lost each round.
    return tp.SoloEnv(players=2, opponents="champion", reward="score")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=50_000)
    parser.add_argument("--processes", type=int, default=0, help="0 stays in this process")
    parser.add_argument("--games", type=int, default=200, help="for the closing evaluation")
    arguments = parser.parse_args()

    env = SubprocVecEnv([make_env] * arguments.processes) if arguments.processes else make_env()
    model = MaskablePPO("MlpPolicy", env, n_steps=256, gamma=1.0, seed=0, verbose=1)
    model.learn(arguments.steps, log_interval=20)
    env.close()

    print(f"Trained for {model.num_timesteps} steps.")
    print(tp.evaluate(tp.SB3Agent(model), against="random", games=arguments.games))


# SubprocVecEnv's workers import this file, so it needs the guard.
if __name__ == "__main__":
    main()
