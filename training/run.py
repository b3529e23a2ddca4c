"""A training run, from top to bottom."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import tensorboard  # noqa: F401 - SB3 would hide its absence until the run had begun
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from tenpennies_env.agents.loading import load_agent, model_path
from tenpennies_env.agents.network.model import Shape
from tenpennies_env.agents.network.storage import read_model
from tenpennies_env.agents.protocol import Agent, reset_agent
from tenpennies_env.core.options import Options
from tenpennies_env.core.scoring import reward_kind
from tenpennies_env.envs.arena import Arena
from tenpennies_env.training.checkpoint import Checkpoint, Progress
from tenpennies_env.training.folder import RunFolder
from tenpennies_env.training.hardware import (
    keep_freed_memory,
    limited_threads,
    pick_device,
    uses_bf16,
)
from tenpennies_env.training.league import League
from tenpennies_env.training.learner import Learner
from tenpennies_env.training.policy import RankPolicy
from tenpennies_env.training.settings import Settings
from tenpennies_env.training.supervisor import Supervisor
from tenpennies_env.training.team import Team, join_team
from tenpennies_env.training.vec_env import ArenaVecEnv

_MOVES_PER_SEAT_AND_ROUND = 45


def train(
    settings: Settings,
    out: str | os.PathLike[str],
    *,
    resume: bool = False,
    progress: bool = False,
    callback: BaseCallback | Sequence[BaseCallback] | None = None,
    load_opponent: Callable[[str], Agent] | None = None,
) -> MaskablePPO:
    """Train a policy into the run folder `out`, which `load_agent` then loads.

    Ctrl-C saves the run and then raises KeyboardInterrupt.

    Args:
        settings: What to train. Minutes or steps count the whole run, across resumptions.
        out: A new or empty folder, unless resuming.
        resume: Go on from the folder's checkpoint, if it has one.
        progress: Show a progress bar on standard error.
        callback: Stable-Baselines3 callbacks.
        load_opponent: Turns the name of each opponent, and of the teacher, into an agent. Pass
            your own to train against agents that are not files.
    """
    if not isinstance(settings, Settings):
        raise TypeError(f"settings must be a Settings, not {type(settings).__name__}")
    extras = callback if isinstance(callback, Sequence) else [callback] if callback else []
    if not all(isinstance(extra, BaseCallback) for extra in extras):
        raise TypeError("callback must be a Stable-Baselines3 BaseCallback, or a list of them")
    folder, device = RunFolder(out), pick_device(settings.device)
    keep_freed_memory()
    with ExitStack() as stack:
        team = stack.enter_context(join_team(device))
        stack.enter_context(limited_threads(settings.threads))
        # Another machine has no run folder to read a resumed run's settings from.
        settings = team.from_leader(settings)
        load = load_opponent or partial(load_agent, deterministic=settings.deterministic)
        league = League(settings.opponents, load, settings.past_size, len(settings.rounds))
        teacher = None if settings.teacher is None else load(settings.teacher)
        start = _open_run(stack, folder, settings, resume) if team.is_leader else None
        start = team.from_leader(start)
        learner = _build_learner(settings, league, start, team, device)
        if teacher is not None:
            learner.teacher = teacher
            reset_agent(teacher, settings.seed + team.rank)
        writers = [TensorBoardOutputFormat(str(folder.logs))] if team.is_leader else []
        learner.set_logger(Logger(str(folder.logs) if team.is_leader else None, [*writers]))
        stack.callback(learner.logger.close)

        so_far = start.progress if start else Progress()
        supervisor = Supervisor(settings, league, folder, team, so_far, progress)
        with _finishing_on_ctrl_c(supervisor):
            # The supervisor ends the run, whether its budget is in steps or in minutes.
            learner.learn(2**62, [supervisor, *extras], reset_num_timesteps=False)
    return learner


def _open_run(
    stack: ExitStack, folder: RunFolder, settings: Settings, resume: bool
) -> Checkpoint | None:
    """Claim the folder, and return where training starts: None is from random weights."""
    first = None
    if settings.init is not None and not (resume and folder.has_checkpoint()):
        first = Checkpoint(read_model(model_path(settings.init)))
    return stack.enter_context(folder.claim(settings, resume)) or first


def _build_learner(
    settings: Settings, league: League, start: Checkpoint | None, team: Team, device: torch.device
) -> Learner:
    steps = start.progress.steps if start else 0
    # Each process, and each resumption, plays its own deals. The first weights are shared.
    deal_seed, move_seed = (
        np.random.SeedSequence([settings.seed, team.rank, steps])
        .generate_state(2, np.uint64)
        .tolist()
    )
    shape = Shape(settings.rank_width, settings.table_width, settings.blocks)
    tables = _deal_tables(settings, np.random.default_rng(deal_seed))
    arena = Arena(tables, reward_kind(settings.reward), league)
    env = ArenaVecEnv(arena, deal_seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        learner = Learner(
            RankPolicy,
            env,
            learning_rate=settings.learning_rate,
            n_steps=settings.rollout // settings.tables,
            batch_size=settings.batch,
            n_epochs=settings.epochs,
            gamma=1.0,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip,
            ent_coef=settings.entropy,
            vf_coef=settings.value_weight,
            policy_kwargs={"shape": start.model.shape if start else shape},
            device=device,
        )
    learner.num_timesteps = steps
    if start:
        learner.policy.network.load_weights(start.model.weights)
        learner.policy.load_optimizer_arrays(start.optimizer)
        for slot, (model, beaten) in enumerate(zip(start.past, start.past_beaten, strict=True)):
            league.remember(model, deal_seed + slot, beaten)

    env.reset()
    # Tables that start together reach each round together, and a rollout would see only one.
    game_length = _MOVES_PER_SEAT_AND_ROUND * np.array([t.players * len(t.rounds) for t in tables])
    arena.stagger(load_agent("greedy"), game_length)
    bf16 = uses_bf16(settings.precision, device)
    learner.take_seat(
        arena, team, move_seed, critic_sees_hands=settings.critic_sees_hands, bf16=bf16
    )
    return learner


def _deal_tables(settings: Settings, random: np.random.Generator) -> list[Options]:
    """Each table's options.

    A learner that spends its pennies early never sees what they are worth later, and so goes on
    spending them early. Late starts show it.
    """
    sizes = settings._table_options()
    tables = [sizes[table % len(sizes)] for table in range(settings.tables)]
    if len(settings.rounds) > 1:
        for table in np.flatnonzero(random.random(len(tables)) < settings.late_starts):
            rounds = settings.rounds[int(random.integers(1, len(settings.rounds))) :]
            pennies = settings.pennies and int(random.integers(settings.pennies + 1))
            tables[table] = replace(tables[table], rounds=rounds, pennies=pennies)
    return tables


@contextmanager
def _finishing_on_ctrl_c(supervisor: Supervisor) -> Iterator[None]:
    """Hold back a first Ctrl-C until the run is saved. A second one stops it at once."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def note_interruption(*_: object) -> None:
        supervisor.interrupted = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    usual = signal.signal(signal.SIGINT, note_interruption)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if supervisor.interrupted:
        raise KeyboardInterrupt
