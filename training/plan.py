"""What a run is about to do, once its settings, network and agents are known."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from numpy.typing import ArrayLike

from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.training.networks.architecture import Architecture
from tenpennies_env.training.run_folders.checkpoint import Checkpoint
from tenpennies_env.training.settings import SHAPE_SETTINGS, Settings


@dataclass(frozen=True)
class Plan:
    """All that the learner is built from.

    Attributes:
        agents: The opponents and the teacher, by name.
        start: The last checkpoint, or the first weights.
        shape_reward: Turns a step of all the tables into the rewards that are learned.
    """

    settings: Settings
    architecture: Architecture
    agents: dict[str, Entrant]
    start: Checkpoint
    shape_reward: Callable[[Any], ArrayLike] | None = None

    def stated_settings(self) -> dict[str, Any]:
        """For the run's files. A network of the user's has none of our widths."""
        return asdict(self.settings) | dict.fromkeys(
            () if self.architecture.shape else SHAPE_SETTINGS
        )
