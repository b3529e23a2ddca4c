"""What a run is about to do: its settings, and the network, agents and weights that they name."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial

import torch

from tenpennies_env.agents.by_name import names
from tenpennies_env.agents.by_name.importing import import_folder
from tenpennies_env.agents.by_name.resolver import resolve
from tenpennies_env.agents.network.storage import OwnModel, StoredModel, read_model
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.agents.torch_networks.agent import stored_network
from tenpennies_env.agents.torch_networks.building import NetworkSource, spare_network
from tenpennies_env.core.tables import BYTES_PER_TABLE
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.machine import require_memory
from tenpennies_env.training.compute import hardware
from tenpennies_env.training.networks.architecture import (
    Architecture,
    is_named,
    network_source,
    own_name,
    try_out,
)
from tenpennies_env.training.networks.first_weights import fill, first_model
from tenpennies_env.training.ppo.reward_shaping import ShapeReward
from tenpennies_env.training.ppo.rollout_buffer import BYTES_BESIDE_INPUTS
from tenpennies_env.training.resolving import Request, Resolved
from tenpennies_env.training.run_folders.checkpoint import Checkpoint, Progress
from tenpennies_env.training.run_folders.folder import RunFolder
from tenpennies_env.training.run_folders.origins import Origins
from tenpennies_env.training.run_folders.run_file import RunFile
from tenpennies_env.training.settings import (
    SHAPE_SETTINGS,
    Settings,
    evaluated_tables,
    is_evaluated,
)


@dataclass(frozen=True)
class Plan:
    """All that a run is built from.

    Attributes:
        run: What the folder's `run.json` is to be.
        copies: Of the model files that it names, for the folder to keep.
        agents: The opponents and the teacher, by name.
        rivals: The opponents in evaluations.
        load_agent: For an opponent that a callback names later.
        start: The last checkpoint, or the first weights.
        shape_reward: Turns a step of all the tables into the rewards that are learned.
        remarks: What the user should know of how the run starts.
    """

    settings: Settings
    folder: RunFolder
    run: RunFile
    copies: dict[str, bytes]
    architecture: Architecture
    agents: dict[str, Entrant]
    rivals: list[Entrant]
    load_agent: Callable[[str], Entrant]
    start: Checkpoint
    shape_reward: ShapeReward | None
    remarks: list[str]


def make_plan(request: Request, resolved: Resolved, device: torch.device) -> Plan:
    """Import and load what the settings name, and refuse whatever does not fit together."""
    settings, origins, checkpoint = resolved.settings, resolved.origins, resolved.checkpoint
    folder = RunFolder(request.out)
    init = resolved.init and first_model(settings, resolved.init)
    first = checkpoint.model if checkpoint else init
    source = network_source(settings, request.objects.get("network", settings.network), first)
    if isinstance(source, str):
        origins.imported(source, "network")
    architecture = try_out(source, device, hardware.uses_bf16(settings.precision, device))
    if isinstance(first, OwnModel) and checkpoint:
        architecture = replace(architecture, shape=None)
    _require_room(settings, architecture)
    if checkpoint:
        _require_its_network(folder, resolved, checkpoint, architecture)
        start, remarks = checkpoint, list[str]()
    else:
        start, remarks = _first_checkpoint(settings, architecture, init)
    _require_effect(resolved, request.settings, architecture)

    shape_reward = request.objects.get("shape_reward")
    if shape_reward is None and settings.shape_reward:
        shape_reward = origins.imported(settings.shape_reward, "shape_reward")
    if not (shape_reward is None or callable(shape_reward)):
        raise BadTypeError(f"shape_reward {settings.shape_reward!r} is not a function")

    load = partial(_load_agent, request, resolved, source)
    named = dict.fromkeys([*settings.opponents, settings.teacher or names.SELF])
    agents = {name: load(origins, name) for name in named if name not in (names.SELF, names.PAST)}
    rivals = [load(origins, name) for name in settings.eval_against if is_evaluated(settings)]
    for rival in rivals:
        rival.require_seats(evaluated_tables(settings)[-1].players - 1)

    # Only a network of the user's has a name, whichever way it came, and it has none of our widths.
    name, shape = own_name(source), asdict(architecture.shape) if architecture.shape else {}
    settings = replace(settings, network=name, **shape)
    used = asdict(settings) | dict.fromkeys(SHAPE_SETTINGS) | shape
    run = replace(resolved.run, settings=used, network_folder=name and import_folder(name))
    return Plan(
        settings=settings,
        folder=folder,
        run=run,
        copies=origins.copies,
        architecture=architecture,
        agents=agents,
        rivals=rivals,
        load_agent=partial(load, None),
        start=start,
        shape_reward=shape_reward,
        remarks=remarks + origins.remarks,
    )


def _load_agent(
    request: Request, resolved: Resolved, network: NetworkSource, origins: Origins | None, name: str
) -> Entrant:
    """With `origins` it is the one that the run began with, unless the user's function loads it."""
    if load_opponent := request.objects.get("load_opponent"):
        return replace(resolve(load_opponent(name)), name=name)
    try:
        source = origins.find(name) if origins else name
    except (FileNotFoundError, ValueError) as error:
        if resolved.run.first_format > 1:
            raise
        raise type(error)(
            f"{error} (This run did not note where its opponents are, so resume it once from the "
            "folder in which it began.)"
        ) from None
    meaning = names.meaning_of(source)
    if origins and isinstance(meaning, names.Importable):
        origins.imported(name, "agent")
    # A model of the user's own network needs no `allow_code`, as they have named that network.
    model = read_model(meaning.path) if isinstance(meaning, names.ModelFile) else None
    is_of_this_network = isinstance(model, OwnModel) and is_named(network, model.network)
    entrant = resolve(
        source,
        deterministic=resolved.settings.deterministic,
        allow_code=request.allow_code,
        network=network if is_of_this_network else None,
    )
    return replace(entrant, name=name)


def _first_checkpoint(
    settings: Settings, architecture: Architecture, init: StoredModel | None
) -> tuple[Checkpoint, list[str]]:
    """And what the user should know of how `init` fitted."""
    hardware.seed_torch(architecture.device, settings.seed)
    network = spare_network(architecture.source)
    remarks = fill(network, architecture.source, init) if init else []
    progress = Progress(evaluation_due=init is not None)
    return Checkpoint(architecture.stored(network), progress=progress), remarks


def _require_its_network(
    folder: RunFolder, resolved: Resolved, checkpoint: Checkpoint, architecture: Architecture
) -> None:
    before, source = resolved.run.settings["network"], architecture.source
    if not (is_named(source, before) if before else own_name(source) is None):
        raise BadValueError(
            f"{folder} was started with network={before!r}, not {own_name(source)!r}. To change "
            "that, start a new run with this one as its init."
        )
    stored_network(source, checkpoint.model, str(folder))
    if checkpoint.layers not in ("", architecture.layers):
        raise BadValueError(
            f"the network's layers have changed since {folder} began. Change them back, or start "
            f"a new run with this one as its init. They were: {checkpoint.layers}"
        )


def _require_effect(resolved: Resolved, given: Settings, architecture: Architecture) -> None:
    """Refuse a setting that this network would ignore. A stored run goes on as it was."""
    settings, shape = resolved.settings, architecture.shape
    asked = given.given() if resolved.checkpoint else resolved.run.asked
    for name in (name for name in SHAPE_SETTINGS if name in asked):
        if shape is None:
            raise BadValueError(
                f"{name} is for the package's network, and you gave your own. Leave it out, or "
                "override a recipe's with 'auto'."
            )
        if asked[name] != getattr(shape, name):
            raise BadValueError(
                f"{name} is {asked[name]}, but the network that the run starts with has "
                f"{getattr(shape, name)}. Leave it out, or enlarge an init with grow."
            )
    if settings.critic_sees_hands and not (architecture.takes_hidden or resolved.checkpoint):
        raise BadValueError(
            "critic_sees_hands would have no effect, as `forward` has no parameter `hidden`. Add "
            "one for the critic, or turn the setting off."
        )
    if settings.revive_every and not shape:
        raise BadValueError("revive_every is for the package's network, and you gave your own")


def _require_room(settings: Settings, architecture: Architecture) -> None:
    decisions = settings.rollout + settings.tables
    needed = decisions * (architecture.stored_bytes + BYTES_BESIDE_INPUTS)
    needed += settings.tables * BYTES_PER_TABLE
    if architecture.device.type == "cpu":
        needed += max(settings.batch, settings.tables) * architecture.bytes_in_batch
    require_memory(needed, "these settings", "lower rollout, batch, tables or the network's size")
