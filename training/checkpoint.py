"""All that a run needs to go on, in one file that is replaced whole."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from tenpennies_env.agents.network.model import Model, Shape
from tenpennies_env.agents.network.storage import check_weights, read_tensors, write_tensors
from tenpennies_env.training.settings import Settings

CHECKPOINT_FORMAT = 1


@dataclass
class Progress:
    """How far a run has come. `curve` has a point for every few hundred games."""

    steps: int = 0
    seconds: float = 0.0
    curve: list[dict[str, Any]] = field(default_factory=list)

    def share_of(self, settings: Settings) -> float:
        """How much of the run's steps or minutes is spent."""
        if settings.steps is not None:
            return min(1.0, self.steps / settings.steps)
        return min(1.0, self.seconds / (60 * (settings.minutes or 0)))


@dataclass
class Checkpoint:
    model: Model
    optimizer: dict[str, NDArray[Any]] = field(default_factory=dict)
    past: list[Model] = field(default_factory=list)
    past_beaten: list[float] = field(default_factory=list)
    progress: Progress = field(default_factory=Progress)


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    groups = {"model": checkpoint.model.weights, "optimizer": checkpoint.optimizer}
    groups |= {f"past_{slot}": model.weights for slot, model in enumerate(checkpoint.past)}
    tensors = {
        f"{group}/{name}": array for group in groups for name, array in groups[group].items()
    }
    header = {
        "kind": "checkpoint",
        "format": CHECKPOINT_FORMAT,
        "shape": asdict(checkpoint.model.shape),
        "past_beaten": checkpoint.past_beaten,
        "progress": asdict(checkpoint.progress),
    }
    write_tensors(path, tensors, header)


def read_checkpoint(path: Path) -> Checkpoint:
    tensors, header = read_tensors(path, "checkpoint", CHECKPOINT_FORMAT)

    def group(name: str) -> dict[str, NDArray[Any]]:
        prefix = f"{name}/"
        return {key.removeprefix(prefix): tensors[key] for key in tensors if key.startswith(prefix)}

    try:
        shape, beaten = Shape(**header["shape"]), header["past_beaten"]
        model = Model(shape, group("model"))
        past = [Model(shape, group(f"past_{slot}")) for slot in range(len(beaten))]
        for each in (model, *past):
            check_weights(each)
        return Checkpoint(model, group("optimizer"), past, beaten, Progress(**header["progress"]))
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{str(path)!r} is a damaged checkpoint: {error!r}") from None
