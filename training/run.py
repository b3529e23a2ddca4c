"""A training run, from top to bottom."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import Any

import tensorboard  # noqa: F401 - SB3 would hide its absence until the run had begun
import torch
from numpy.typing import ArrayLike
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from tenpennies_env.agents.by_name.importing import import_named
from tenpennies_env.agents.by_name.names import PAST, SELF
from tenpennies_env.agents.by_name.resolver import AgentSource
from tenpennies_env.agents.network.loading import allowed_network
from tenpennies_env.agents.network.model import Model
from tenpennies_env.agents.network.storage import OwnModel, StoredModel, read_model, write_model
from tenpennies_env.agents.torch_networks.agent import stored_network
from tenpennies_env.agents.torch_networks.building import NetworkSource, spare_network
from tenpennies_env.core.runtime.checks import true_or_false
from tenpennies_env.core.tables import BYTES_PER_TABLE
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.files import PathName
from tenpennies_env.machine import require_memory
from tenpennies_env.progress import announce
from tenpennies_env.training.compute import hardware
from tenpennies_env.training.compute.process_group import join_group
from tenpennies_env.training.league.named_agents import RunAgents
from tenpennies_env.training.league.yardsticks import PeriodicEvaluation
from tenpennies_env.training.networks.architecture import (
    Architecture,
    is_named,
    network_source,
    own_name,
    try_out,
)
from tenpennies_env.training.networks.first_weights import fill, first_model
from tenpennies_env.training.networks.saving import layers_of
from tenpennies_env.training.plan import Plan
from tenpennies_env.training.ppo.building import build_learner
from tenpennies_env.training.ppo.rollout_buffer import BYTES_BESIDE_INPUTS
from tenpennies_env.training.run_folders.checkpoint import Checkpoint, Progress
from tenpennies_env.training.run_folders.folder import RunFile, RunFolder
from tenpennies_env.training.run_folders.logs import TensorBoardLog
from tenpennies_env.training.settings import Settings, settings_from
from tenpennies_env.training.supervisor import Home, Supervisor


def train(
    settings: Settings,
    out: PathName,
    *,
    resume: bool = False,
    progress: bool = False,
    callback: BaseCallback | Sequence[BaseCallback] | None = None,
    load_opponent: Callable[[str], AgentSource] | None = None,
    network: NetworkSource | None = None,
    shape_reward: Callable[[Any], ArrayLike] | None = None,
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
        shape_reward: Turns each step of all the tables into the rewards that are learned.
        allow_code: Open archives, and import what a run folder or a model's header names.
    """
    if not isinstance(settings, Settings):
        raise BadTypeError(f"settings must be a Settings, not {type(settings).__name__}")
    extras = callback if isinstance(callback, Sequence) else [callback] if callback else []
    if not all(isinstance(extra, BaseCallback) for extra in extras):
        raise BadTypeError("callback must be a Stable-Baselines3 BaseCallback, or a list of them")
    if (
        network is not None
        and settings.network is not None
        and not is_named(network, settings.network)
    ):
        raise BadValueError(
            f"the settings name the network {settings.network!r}, and you gave another"
        )
    # Anew, as `init` may have appeared since the settings were made.
    settings = replace(settings, network=settings.network if network is None else own_name(network))
    true_or_false("allow_code", allow_code)
    folder, device = RunFolder(out), hardware.pick_device(settings.device)
    resume = resume or folder.is_being_restarted()
    with ExitStack() as stack:
        stack.enter_context(hardware.set_up_for_training(device, settings.threads))
        group = stack.enter_context(join_group(device))
        workers = hardware.count_workers(settings, device, group.size)
        # Only the leader need have the run folder.
        opened = _open_run(stack, folder, settings, resume) if group.is_leader else None
        settings, saved, checkpoint, init = group.from_leader(opened)  # type: ignore[misc]
        first = checkpoint.model if checkpoint else init and first_model(settings, init)

        given = settings.network if network is None else network
        if given is None and (name := saved.settings.get("network")):
            given = allowed_network(str(folder), str(name), allow_code)
        source = network_source(settings, given, first, allow_code)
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
        if checkpoint:
            _require_its_network(folder, saved, checkpoint, source)
        architecture = _fitting_architecture(settings, source, device, first)
        start, remarks = (
            (checkpoint, "") if checkpoint else _first_checkpoint(settings, architecture, first)
        )
        # Only a network of the user's has a name, whichever way it came.
        shape = asdict(architecture.shape) if architecture.shape else {}
        stated = settings_from(asdict(settings), {"network": own_name(source), **shape})
        names = dict.fromkeys([*settings.opponents, settings.teacher or SELF])
        if shape_reward is None and settings.shape_reward:
            shape_reward = import_named(settings.shape_reward, "shape_reward")
        loaded = {n: agents.load(n) for n in names if n not in (SELF, PAST)}
        plan = Plan(stated, architecture, loaded, start, shape_reward)
        rivals = [agents.load(name) for name in settings.eval_against if settings._is_evaluated()]
        learner, league = build_learner(plan, group, workers)

        if group.is_leader:
            stack.enter_context(folder.locked())
            folder.checked(stated, resume)  # again: another run may have taken it meanwhile
            folder.begin(RunFile(plan.stated_settings(), agents.origins, saved.first_format))
            agents.keep_copies()
            if init:
                write_model(folder.start, init if isinstance(init, Model) else start.model)
                _tell_of_start(settings, remarks)
        logs = [TensorBoardLog(folder.logs, start.progress.steps)] if group.is_leader else []
        learner.set_logger(Logger(str(folder.logs) if logs else None, [*logs]))
        stack.callback(learner.logger.close)
        home = (
            Home(folder, PeriodicEvaluation(plan, rivals, folder.start), progress)
            if group.is_leader
            else None
        )
        Supervisor(plan, learner, league, group, home).train(extras)
    return learner


def _open_run(
    stack: ExitStack, folder: RunFolder, settings: Settings, resume: bool
) -> tuple[Settings, RunFile, Checkpoint | None, StoredModel | None]:
    """The settings, the run so far, and its checkpoint or else any `init`."""
    settings = folder.checked(settings, resume)
    if not folder.has_checkpoint():
        init = read_model(settings.init) if settings.init else None
        return settings, RunFile(folder.saved().settings if resume else {}), None, init
    stack.enter_context(folder.locked())
    checkpoint = folder.checkpoint()
    folder.check_budget(settings, checkpoint.progress)
    return settings, folder.saved(), checkpoint, None


def _require_its_network(
    folder: RunFolder, saved: RunFile, checkpoint: Checkpoint, source: NetworkSource
) -> None:
    before = saved.settings.get("network")
    if not (is_named(source, before) if before else own_name(source) is None):
        raise BadValueError(
            f"{folder} was started with network={before!r}, not {own_name(source)!r}. To change "
            "that, start a new run with this one as its init."
        )
    network = stored_network(source, checkpoint.model, str(folder))
    if checkpoint.layers not in ("", layers_of(network)):
        warnings.warn(
            f"{folder} goes on with changed layers. They were: {checkpoint.layers}", stacklevel=1
        )


def _fitting_architecture(
    settings: Settings,
    source: NetworkSource,
    device: torch.device,
    first: StoredModel | None,
) -> Architecture:
    """The network, if it suits the settings and the machine."""
    architecture = try_out(source, device, hardware.uses_bf16(settings.precision, device))
    if isinstance(first, OwnModel):
        architecture = replace(architecture, shape=None)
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
    return architecture


def _first_checkpoint(
    settings: Settings, architecture: Architecture, init: StoredModel | None
) -> tuple[Checkpoint, str]:
    """And what the user should know of how `init` fitted."""
    hardware.seed_torch(architecture.device, settings.seed)
    network = spare_network(architecture.source).to(architecture.device)
    remarks = fill(network, init) if init else ""
    return Checkpoint(
        architecture.stored(network), progress=Progress(evaluation_due=bool(init))
    ), remarks


def _tell_of_start(settings: Settings, remarks: str) -> None:
    picked = [name for name in settings._safe_defaults() if name not in settings._given]
    values = ", ".join(f"{name}={getattr(settings, name)!r}" for name in picked)
    announce(
        f"Going on from {settings.init!r}{f', with {values}' if picked else ''}. {remarks}".strip()
    )
