"""A training run, from top to bottom."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace

import numpy as np
import tensorboard  # noqa: F401 - SB3 would hide its absence until the run had begun
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from tenpennies_env.agents.network.loading import allowed_network
from tenpennies_env.agents.network.storage import OwnModel
from tenpennies_env.agents.resolver import AgentSource, load_agent
from tenpennies_env.agents.seating import Entrant
from tenpennies_env.agents.torch_networks.building import NetworkSource, is_named, load_weights
from tenpennies_env.agents.torch_networks.probes import require_same_play
from tenpennies_env.agents.torch_networks.runner import NetworkRunner
from tenpennies_env.core.rules.scoring import reward_kind
from tenpennies_env.core.runtime.checks import true_or_false
from tenpennies_env.core.tables import BYTES_PER_TABLE
from tenpennies_env.envs.arena import Arena
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.files import PathName
from tenpennies_env.machine import require_memory
from tenpennies_env.training.compute import hardware
from tenpennies_env.training.compute.process_group import ProcessGroup, join_group
from tenpennies_env.training.league.named_agents import RunAgents
from tenpennies_env.training.league.opponents import League
from tenpennies_env.training.league.table_mix import table_mix
from tenpennies_env.training.networks.architecture import network_source, own_name, try_out
from tenpennies_env.training.networks.first_weights import first_model
from tenpennies_env.training.networks.saving import layers_of
from tenpennies_env.training.ppo.learner import LazyBuffer, Learner
from tenpennies_env.training.ppo.optimizers import load_optimizer_arrays, optimizer_options
from tenpennies_env.training.ppo.policy import RankPolicy
from tenpennies_env.training.ppo.rollout_buffer import BYTES_BESIDE_INPUTS
from tenpennies_env.training.ppo.rollouts import Collector, Teacher
from tenpennies_env.training.run_folders.checkpoint import Checkpoint, Progress
from tenpennies_env.training.run_folders.folder import RunFile, RunFolder
from tenpennies_env.training.run_folders.logs import TensorBoardLog
from tenpennies_env.training.settings import Settings
from tenpennies_env.training.supervisor import Run, Supervisor
from tenpennies_env.training.vec_env import ArenaVecEnv

_MOVES_PER_SEAT_AND_ROUND = 45


def train(
    settings: Settings,
    out: PathName,
    *,
    resume: bool = False,
    progress: bool = False,
    callback: BaseCallback | Sequence[BaseCallback] | None = None,
    load_opponent: Callable[[str], AgentSource] | None = None,
    network: NetworkSource | None = None,
    allow_code: bool = False,
) -> MaskablePPO:
    """Train a policy into the run folder `out`, which `load_agent` then loads.

    Ctrl-C, SIGTERM, SIGHUP and an opponent's exception save the run before they end it.

    Args:
        settings: What to train. Minutes or steps count the whole run, across resumptions.
        out: A new or empty folder, unless resuming.
        resume: Go on from the folder's checkpoint, if it has one.
        progress: Show a progress bar on standard error.
        callback: Stable-Baselines3 callbacks.
        load_opponent: Turns the name of each opponent, and of the teacher, into an agent. Pass
            your own to train against agents that have no name.
        network: A class or function that makes your own network, with no arguments.
        allow_code: Open archives, and import what a run folder or a model's header names.
    """
    if not isinstance(settings, Settings):
        raise BadTypeError(f"settings must be a Settings, not {type(settings).__name__}")
    extras = callback if isinstance(callback, Sequence) else [callback] if callback else []
    if not all(isinstance(extra, BaseCallback) for extra in extras):
        raise BadTypeError("callback must be a Stable-Baselines3 BaseCallback, or a list of them")
    if network is not None:
        if settings.network is not None and not is_named(network, settings.network):
            raise BadValueError(
                f"the settings name the network {settings.network!r}, and you gave another"
            )
        settings = replace(settings, network=own_name(network))
    true_or_false("allow_code", allow_code)
    folder, device = RunFolder(out), hardware.pick_device(settings.device)
    resume = resume or folder.is_being_restarted()
    with ExitStack() as stack:
        stack.enter_context(hardware.set_up_for_training(device, settings.threads))
        group = stack.enter_context(join_group(device))
        # Only the leader need have the run folder.
        opened = _open_run(stack, folder, settings, resume) if group.is_leader else None
        settings, saved, start = group.from_leader(opened)  # type: ignore[misc]

        given = settings.network if network is None else network
        if given is None and (name := saved.settings.get("network")):
            given = allowed_network(str(folder), str(name), allow_code)
        source = network_source(settings, given, start.model if start else None, allow_code)
        if start and start.is_resumed:
            _require_its_network(folder, saved, source)
        agents = RunAgents(
            saved.agents,
            folder.agents,
            load_opponent,
            source,
            deterministic=settings.deterministic,
            allow_code=allow_code,
            began_in_release_1=saved.first_format == 1,
        )
        if isinstance(source, str):
            agents.find_code(source, "network")
        run = _assemble(settings, folder, group, source, device, agents, start)
        teacher = None if settings.teacher is None else agents.load(settings.teacher)
        learner = _build_learner(run, start, teacher)

        if group.is_leader:
            stack.enter_context(folder.locked())
            folder.checked(settings, resume)  # again: another run may have taken it meanwhile
            folder.begin(RunFile(run.stated_settings(), agents.origins, saved.first_format))
            agents.keep_copies()
        logs = [TensorBoardLog(folder.logs, run.progress.steps)] if group.is_leader else []
        learner.set_logger(Logger(str(folder.logs) if logs else None, [*logs]))
        stack.callback(learner.logger.close)
        Supervisor(run, learner, progress).train(extras)
    return learner


def _open_run(
    stack: ExitStack, folder: RunFolder, settings: Settings, resume: bool
) -> tuple[Settings, RunFile, Checkpoint | None]:
    """The settings, the run so far, and where training starts: None is from random weights."""
    settings = folder.checked(settings, resume)
    if not folder.has_checkpoint():
        first = first_model(settings)
        return (
            settings,
            RunFile(folder.saved().settings if resume else {}),
            Checkpoint(first, is_resumed=False) if first else None,
        )
    stack.enter_context(folder.locked())
    checkpoint = folder.checkpoint()
    folder.check_budget(settings, checkpoint.progress)
    return settings, folder.saved(), checkpoint


def _require_its_network(folder: RunFolder, saved: RunFile, source: NetworkSource) -> None:
    before = saved.settings.get("network")
    if not (is_named(source, before) if before else own_name(source) is None):
        raise BadValueError(
            f"{folder} was started with network={before!r}, not {own_name(source)!r}. To change "
            "that, start a new run with this one as its init."
        )


def _assemble(
    settings: Settings,
    folder: RunFolder,
    group: ProcessGroup,
    source: NetworkSource,
    device: torch.device,
    agents: RunAgents,
    start: Checkpoint | None,
) -> Run:
    architecture = try_out(source, device, hardware.uses_bf16(settings.precision, device))
    if start and isinstance(start.model, OwnModel):
        architecture = replace(architecture, shape=None)
    # Only a network of the user's has a name, whichever way it came.
    shape = asdict(architecture.shape) if architecture.shape else {}
    settings = replace(settings, network=own_name(source), **shape)
    if settings.critic_sees_hands and not architecture.takes_hidden:
        warnings.warn("critic_sees_hands has no effect: `forward` takes no `hidden`", stacklevel=1)
    if settings.revive_every and not architecture.shape:
        raise BadValueError("revive_every is for the package's network, and you gave your own")
    needed = (settings.rollout + settings.tables) * (
        architecture.stored_bytes + BYTES_BESIDE_INPUTS
    )
    needed += settings.tables * BYTES_PER_TABLE
    if device.type == "cpu":
        needed += max(settings.batch, settings.tables) * architecture.bytes_in_batch
    require_memory(needed, "these settings", "lower rollout, batch, tables or the network's size")
    league = League(settings, agents.load, architecture.agent)
    yardsticks = (
        [agents.load(name) for name in settings.eval_against] if settings.eval_every else []
    )
    progress = start.progress if start else Progress()
    return Run(settings, folder, group, architecture, league, yardsticks, progress)


def _build_learner(run: Run, start: Checkpoint | None, teacher: Entrant | None) -> Learner:
    settings, device, steps = run.settings, run.architecture.device, run.progress.steps
    # Each process, and each resumption, plays its own deals. The first weights are shared.
    seeds = np.random.SeedSequence([settings.seed, run.group.rank, steps])
    deal_seed, move_seed, torch_seed = seeds.generate_state(3, np.uint64).tolist()
    tables = table_mix(settings, np.random.default_rng(deal_seed))
    arena = Arena(tables, reward_kind(settings.reward), run.league)
    env = ArenaVecEnv(arena, deal_seed)
    hardware.seed_torch(device, settings.seed)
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
        rollout_buffer_class=LazyBuffer,
        policy_kwargs={
            "network": run.architecture.source,
            **optimizer_options(settings.optimizer, settings.weight_decay, device),
        },
        device=device,
    )
    learner.num_timesteps = steps
    learner.learn_from, learner.balances_sizes = settings.learn_from, settings.balance_sizes
    learner.value_lambda = settings.value_lambda
    if start:
        load_weights(learner.policy.network, start.model.weights)
        if start.is_resumed:
            require_same_play(learner.policy.network, start.model, str(run.folder))
            if start.layers not in ("", layers_of(learner.policy.network)):
                warnings.warn(
                    f"{run.folder} goes on with changed layers. They were: {start.layers}",
                    stacklevel=1,
                )
        load_optimizer_arrays(learner.policy.optimizer, start.optimizer)
        for slot, (model, beaten) in enumerate(zip(start.past, start.past_beaten, strict=True)):
            run.league.remember(model, deal_seed + slot, beaten)

    env.reset()
    # Tables that start together reach each round together, and a rollout would see only one.
    game_length = _MOVES_PER_SEAT_AND_ROUND * np.array([t.players * len(t.rounds) for t in tables])
    arena.stagger(load_agent("greedy"), game_length)
    collector = Collector(
        arena,
        NetworkRunner(learner.policy.network),
        move_seed,
        critic_sees_hands=settings.critic_sees_hands,
        bf16=hardware.uses_bf16(settings.precision, device),
    )
    collector.warm_up()
    if teacher is not None:
        collector.teacher = Teacher(teacher, arena, settings.seed + run.group.rank)
    learner.take_seat(collector, run.group)
    hardware.seed_torch(device, torch_seed)  # for dropout
    return learner
