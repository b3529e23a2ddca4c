"""Our training beside stock MaskablePPO, heads-up against greedy, each on one thread."""

import tempfile
import time
from typing import NamedTuple

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import DummyVecEnv

import tenpennies_env as tp
from tenpennies_env.training import Settings, train

TARGET_WIN_RATE = 0.65


class Trained(NamedTuple):
    seconds: float
    steps: int
    win_rate: float


def _win_rate(agent: tp.Agent, games: int) -> float:
    return tp.evaluate(agent, "greedy", players=2, games=games, seed=1).win_rate


def ours(seconds: float, games: int) -> Trained:
    """A default run of that length. The time reported includes setting up and saving."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        steps = train(Settings(minutes=seconds / 60), folder).num_timesteps
        return Trained(time.perf_counter() - start, steps, _win_rate(tp.load_agent(folder), games))


def ours_to_target(games: int) -> Trained:
    """The first of ever longer runs that reaches the target. Each anneals over its own length."""
    for seconds in (10, 15, 20, 30, 45, 60, 90, 135, 200, 300):
        trained = ours(seconds, games)
        if trained.win_rate >= TARGET_WIN_RATE:
            break
    return trained


class _Deadline(BaseCallback):
    """Stops between rollouts, so that every step counted has also been learned from."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._end = time.perf_counter() + seconds
        self._in_time = True

    def _on_rollout_start(self) -> None:
        self._in_time = self.n_calls == 0 or time.perf_counter() < self._end

    def _on_step(self) -> bool:
        return self._in_time


def stock(seconds: float, games: int, n_steps: int) -> Trained:
    """MaskablePPO's defaults with MlpPolicy on eight SoloEnvs, with the reward that ours has."""
    torch.set_num_threads(1)
    start = time.perf_counter()
    env = DummyVecEnv([lambda: tp.SoloEnv(players=2, opponents="greedy", reward="score")] * 8)
    model = MaskablePPO("MlpPolicy", env, n_steps=n_steps, seed=0, device="cpu")
    model.learn(2**62, _Deadline(seconds))
    elapsed = time.perf_counter() - start
    return Trained(elapsed, model.num_timesteps, _win_rate(tp.SB3Agent(model), games))
