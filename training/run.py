"""A training run, from top to bottom."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

import tensorboard  # noqa: F401 - SB3 would hide its absence until the run had begun
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from tenpennies_env.agents.by_name.importing import importable_name
from tenpennies_env.agents.by_name.resolver import AgentSource
from tenpennies_env.agents.network.model import Model
from tenpennies_env.agents.network.storage import write_model
from tenpennies_env.agents.torch_networks.building import NetworkSource
from tenpennies_env.core.runtime.checks import true_or_false, whole_number
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.files import PathName
from tenpennies_env.older_releases.runs import total_sizes_before_format_4
from tenpennies_env.training.compute import hardware
from tenpennies_env.training.compute.process_group import join_group
from tenpennies_env.training.display import Display, opening_lines
from tenpennies_env.training.evaluating import closing_lines
from tenpennies_env.training.networks.architecture import is_named, own_name
from tenpennies_env.training.plan import make_plan
from tenpennies_env.training.ppo.building import build_learner
from tenpennies_env.training.ppo.reward_shaping import ShapeReward
from tenpennies_env.training.resolving import MAX_GAMES, Request, Resolved, resolve
from tenpennies_env.training.run_folders.folder import RunFolder
from tenpennies_env.training.run_folders.logs import TensorBoardLog
from tenpennies_env.training.settings import Settings
from tenpennies_env.training.supervisor import Supervisor

_ONE_RUN_AT_A_TIME = threading.RLock()


def train(
    settings: Settings,
    out: PathName,
    *,
    resume: bool = False,
    progress: bool = False,
    games: int | None = None,
    callback: BaseCallback | Sequence[BaseCallback] | None = None,
    load_opponent: Callable[[str], AgentSource] | None = None,
    network: NetworkSource | None = None,
    shape_reward: ShapeReward | None = None,
    allow_code: bool = False,
) -> MaskablePPO:
    """Train a policy into the run folder `out`, which `load_agent` then loads.

    Ctrl-C, SIGTERM, SIGHUP and an opponent's exception save the run before they end it.

    Args:
        settings: What to train. Minutes or steps count the whole run, across resumptions.
        out: A new or empty folder, unless resuming.
        resume: Go on from the folder's checkpoint, if it has one.
        progress: Show a progress bar on standard error, and end with a report.
        games: For each figure of that report, or 0 for none. Given, it needs no `progress`.
        callback: Stable-Baselines3 callbacks.
        load_opponent: Turns the name of each opponent, and of the teacher, into an agent. Pass
            your own to train against agents that have no name.
        network: A class or function that makes your own network, with no arguments.
        shape_reward: Turns each step of all the tables into the rewards that are learned.
        allow_code: Open archives, and import what a run folder or a model's header names.
    """
    if not isinstance(settings, Settings):
        raise BadTypeError(f"settings must be a Settings, not {type(settings).__name__}")
    objects: dict[str, Any] = {} if load_opponent is None else {"load_opponent": load_opponent}
    if callback is not None:
        objects["callback"] = list(callback) if isinstance(callback, Sequence) else [callback]
        if not all(isinstance(each, BaseCallback) for each in objects["callback"]):
            raise BadTypeError("callback must be a Stable-Baselines3 BaseCallback, or a list")
    for kind, code in (("network", network), ("shape_reward", shape_reward)):
        if code is not None:
            settings = _naming(settings, kind, code)
            objects |= {} if isinstance(code, str) else {kind: code}
    if games is not None or not progress:
        games = whole_number("games", games or 0, 0, MAX_GAMES)
    true_or_false("allow_code", allow_code)
    return carry_out(Request(settings, out, resume, allow_code, games, objects), Display(progress))


def _naming(settings: Settings, kind: str, code: Any) -> Settings:
    """The settings with the name of the user's network or function, for the run's files."""
    name = code if isinstance(code, str) else importable_name(code)
    if (stated := getattr(settings, kind)) and not is_named(code, stated):
        raise BadValueError(f"the settings name the {kind} {stated!r}, and you gave another")
    return replace(settings, **{kind: own_name(code) if kind == "network" else name})  # type: ignore[arg-type]


def carry_out(request: Request, display: Display) -> MaskablePPO:
    """Resolve the settings, load what they name, and only then take the folder and train."""
    if not _ONE_RUN_AT_A_TIME.acquire(blocking=False):
        raise BadValueError(
            "another thread of this process is training, and the two runs would draw on torch's "
            "one random generator. Give each run a process of its own, as `--seeds` does, or "
            "leave out Optuna's n_jobs."
        )
    with ExitStack() as stack:
        stack.callback(_ONE_RUN_AT_A_TIME.release)
        # Only the leader need have the run folder, so the others hear the settings from it.
        group = stack.enter_context(join_group(hardware.pick_device(_device_asked(request))))
        resolved: Resolved = group.from_leader(resolve(request) if group.is_leader else None)  # type: ignore[assignment]
        device = hardware.pick_device(resolved.settings.device)
        workers = hardware.count_threads(resolved.settings.workers)
        threads = max(workers, resolved.settings.threads)
        stack.enter_context(hardware.set_up_for_training(device, threads))
        stack.enter_context(torch.enable_grad())
        # `precision` alone decides. Inside the caller's autocast, a cache would keep old weights.
        for kind in filter(torch.amp.is_autocast_available, {"cpu", device.type}):
            stack.enter_context(torch.autocast(kind, enabled=False, cache_enabled=False))

        plan = make_plan(request, resolved, device)
        if plan.run.first_format < 4:
            totals = total_sizes_before_format_4(plan.run.settings, group.size)
            plan = replace(plan, settings=replace(plan.settings, **totals))
        group.require_shares(plan.settings.tables, plan.settings.batch)
        learner, league = build_learner(plan, group, workers)

        folder, logger = plan.folder, Logger(None, [])
        if group.is_leader:
            stack.enter_context(folder.taken(resolved.last_written))
            folder.note(plan.run, plan.copies)
            if init := resolved.init:
                write_model(folder.start, init if isinstance(init, Model) else plan.start.model)
            display.say("\n".join(opening_lines(plan, workers * group.size)))
            logs = TensorBoardLog(folder.logs, plan.start.progress.steps)
            logger = Logger(str(folder.logs), [logs])
        learner.set_logger(logger)
        stack.callback(logger.close)
        with closing(display):
            supervisor = Supervisor(plan, learner, league, group, display)
            supervisor.train(request.objects.get("callback", []))
        if group.is_leader and not display.asks_to_stop():
            for line in closing_lines(plan, request.games, request.baselines):
                display.say(line)
                if display.asks_to_stop():
                    break
    return learner


def _device_asked(request: Request) -> str:
    """Under `torchrun`, every process must know the kind of device before they can talk."""
    stored = RunFolder(request.out).saved().settings if request.resume else {}
    return request.settings.device or str(stored.get("device", "cpu"))
