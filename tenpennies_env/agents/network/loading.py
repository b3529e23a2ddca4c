"""A model file as an agent: ours with NumPy alone, and a user's own network with torch."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tenpennies_env.agents.by_name.importing import ALLOW_CODE
from tenpennies_env.agents.network.agent import NetworkAgent, PolicyAgent
from tenpennies_env.agents.network.storage import OwnModel, read_model
from tenpennies_env.exceptions import BadValueError, MissingPackageError

if TYPE_CHECKING:
    from tenpennies_env.agents.torch_networks.building import NetworkSource


def load_network_agent(
    path: Path, deterministic: bool, allow_code: bool, network: "NetworkSource | None"
) -> PolicyAgent:
    model = read_model(path)
    deterministic |= bool(model.notes.get("deterministic"))
    if network is None:
        if not isinstance(model, OwnModel):
            return NetworkAgent(model, None, deterministic)
        network = allowed_network(repr(str(path)), model.network, allow_code, model.folder)
    try:
        from tenpennies_env.agents.torch_networks.agent import stored_agent, stored_network
    except ModuleNotFoundError as error:
        raise MissingPackageError(f"{str(path)!r} is for a network in torch: {error}") from None
    return stored_agent(stored_network(network, model, repr(str(path))), model, deterministic)


def can_be_imported(name: str) -> bool:
    """Not so what a script defined, nor a lambda, a partial or any other object."""
    return not name.startswith("__main__:") and "<" not in name


def allowed_network(holder: str, name: str, allow_code: bool, folder: str | None = None) -> str:
    """The name of a network that a file gave, if it may be imported. `folder` is tried last."""
    again = "the network again: network= in Python, or --network to `train`"
    if not can_be_imported(name):
        raise BadValueError(
            f"{holder} was trained with the network {name!r}, which cannot be imported by that "
            f"name. Give {again}. To use it in other commands, name a function of yours that "
            "calls load_agent."
        )
    if not allow_code:
        raise BadValueError(
            f"{holder} was trained with the network {name!r}, and importing that would run its "
            f"code. {ALLOW_CODE} Or give {again}."
        )
    if folder and folder not in sys.path:
        sys.path.append(folder)
    return name
