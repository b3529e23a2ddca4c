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
        network = allowed_code(repr(str(path)), model.network, allow_code, model.folder)
    try:
        from tenpennies_env.agents.torch_networks.agent import stored_agent, stored_network
    except ModuleNotFoundError as error:
        raise MissingPackageError(f"{str(path)!r} is for a network in torch: {error}") from None
    return stored_agent(stored_network(network, model, repr(str(path))), model, deterministic)


def allowed_code(
    holder: str, name: str, allow_code: bool, folder: str | None = None, what: str = "network"
) -> str:
    """A name that a file gave for this setting, if it may be imported. `folder` is tried last."""
    flag = what.replace("_", "-")
    again = f"the {what} again: {what}= in Python, or --{flag} to `train`"
    if name.startswith("__main__:") or "<" in name:
        raise BadValueError(
            f"{holder} was trained with the {what} {name!r}, which cannot be imported by that "
            f"name. Give {again}. Other commands take the name of a function of yours that calls "
            "load_agent."
        )
    if not allow_code:
        raise BadValueError(
            f"{holder} was trained with the {what} {name!r}, and importing that would run its "
            f"code. {ALLOW_CODE} Or give {again}."
        )
    if folder and folder not in sys.path:
        sys.path.append(folder)
    return name
