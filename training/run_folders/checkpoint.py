"""All that a run needs to go on, in one file that is replaced whole."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from tenpennies_env.agents.network.storage import StoredModel, architecture_of, checked_model
from tenpennies_env.agents.network.tensor_files import read_tensors, write_tensors
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.training.settings import Settings

CHECKPOINT_FORMAT = 3
MAX_POINTS = 1000


@dataclass
class Progress:
    """How far a run has come.

    Attributes:
        curve: A point for every few hundred training games.
        evaluations: A row for each evaluation, opponent and table size.
        evaluation_due: The evaluation of these weights was cut short, and is still owed.
    """

    steps: int = 0
    seconds: float = 0.0
    curve: list[dict[str, Any]] = field(default_factory=list)
    evaluations: list[dict[str, Any]] = field(default_factory=list)
    evaluation_due: bool = False

    def share_of(self, settings: Settings) -> float:
        """How much of the run's steps or minutes is spent."""
        if settings.steps is not None:
            return min(1.0, self.steps / settings.steps)
        return min(1.0, self.seconds / (60 * (settings.minutes or 0)))

    def add_point(self, point: dict[str, Any]) -> None:
        """A long curve is thinned, so that memory and checkpoints stay flat."""
        self.curve.append(point)
        if len(self.curve) > MAX_POINTS:
            # Drop the point with the nearest neighbours, which keeps the spacing even.
            steps = [each["steps"] for each in self.curve]
            del self.curve[min(range(1, MAX_POINTS), key=lambda at: steps[at + 1] - steps[at - 1])]


@dataclass
class Checkpoint:
    """`layers` is as in `Architecture`, and empty before format 3."""

    model: StoredModel
    optimizer: dict[str, NDArray[Any]] = field(default_factory=dict)
    past: list[StoredModel] = field(default_factory=list)
    past_beaten: list[float] = field(default_factory=list)
    progress: Progress = field(default_factory=Progress)
    layers: str = ""


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    groups = {"model": checkpoint.model.weights, "optimizer": checkpoint.optimizer}
    groups |= {f"past_{slot}": model.weights for slot, model in enumerate(checkpoint.past)}
    tensors = {
        f"{group}/{name}": array for group in groups for name, array in groups[group].items()
    }
    header = {
        "kind": "checkpoint",
        "format": CHECKPOINT_FORMAT,
        **architecture_of(checkpoint.model),
        "past_beaten": checkpoint.past_beaten,
        "layers": checkpoint.layers,
        "progress": asdict(checkpoint.progress),
    }
    write_tensors(path, tensors, header)


def read_checkpoint(path: Path) -> Checkpoint:
    tensors, header = read_tensors(path, "checkpoint", CHECKPOINT_FORMAT)

    def group(name: str) -> dict[str, NDArray[Any]]:
        prefix = f"{name}/"
        return {key.removeprefix(prefix): tensors[key] for key in tensors if key.startswith(prefix)}

    try:
        model, beaten = checked_model(header, group("model")), header["past_beaten"]
        plain = header | {"outputs": None}
        past = [checked_model(plain, group(f"past_{slot}")) for slot in range(len(beaten))]
        progress, layers = Progress(**header["progress"]), header.get("layers", "")
        return Checkpoint(model, group("optimizer"), past, beaten, progress, layers)
    except (KeyError, TypeError, ValueError) as error:
        raise BadValueError(f"{str(path)!r} is a damaged checkpoint: {error!r}") from None
