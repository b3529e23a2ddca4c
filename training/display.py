"""What a run shows as it goes: its opening lines, a progress bar and its results."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from tenpennies_env.evaluation.reports.text_report import changed_options
from tenpennies_env.progress import announce, printable, progress_bar
from tenpennies_env.training.settings import (
    DEFAULTS,
    SHAPE_SETTINGS,
    Settings,
    Values,
    listed,
    table_options,
)

if TYPE_CHECKING:  # as it needs torch
    from tenpennies_env.training.plan import Plan


class Display:
    def __init__(self, has_bar: bool) -> None:
        self._has_bar = has_bar
        self._bar: tqdm[Any] | None = None

    def say(self, line: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        announce(line)

    def show(self, share_done: float, note: str) -> None:
        if self._bar is None:
            form = "Training {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
            self._bar = progress_bar(
                1.0, self._has_bar, initial=share_done, smoothing=0, bar_format=form
            )
        self._bar.set_postfix_str(note, refresh=False)
        self._bar.update(share_done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def asks_to_stop(self) -> bool:
        return False


def opening_lines(plan: "Plan", cores: int) -> Iterator[str]:
    settings, start = plan.settings, plan.start
    yield f"Game: {_game(settings)}"
    chances = Counter(plan.run.latest_opponents)
    opponents = [f"{printable(who)} {each / chances.total():.0%}" for who, each in chances.items()]
    yield f"Opponents: {', '.join(opponents)}"
    yield f"Reward: {_reward(settings)}"
    weights = sum(each.size for each in start.model.weights.values())
    sizes = listed({name: getattr(settings, name) for name in SHAPE_SETTINGS})
    began = f"going on from {settings.init!r}" if settings.init else "from the start"
    if start.progress.steps:
        began = f"resumed after {start.progress.steps:,} steps"
    yield f"Network: {printable(settings.network or sizes)}, {weights:,} weights, {began}"
    yield f"Cores: {cores} of {os.cpu_count()}, with the network on {plan.architecture.device}"
    yield f"Chosen for you: {listed(_chosen(settings, plan.run.asked)) or 'nothing unusual'}"
    yield from plan.remarks


def _game(settings: Settings) -> str:
    sizes: dict[str, set[int]] = {}
    for table in table_options(vars(settings)):
        options = " ".join(changed_options(table)) or "the standard options"
        sizes.setdefault(options, set()).add(table.players)
    games = [f"{', '.join(map(str, sorted(at)))} seats with {what}" for what, at in sizes.items()]
    for name in ("late_starts", "varied_options"):
        if share := getattr(settings, name):
            games.append(f"{name.replace('_', ' ')} at {share:.0%} of the tables")
    return "; ".join(games)


def _reward(settings: Settings) -> str:
    reward = settings.reward
    if settings.final_reward:
        reward += f", giving way to {settings.final_reward}"
    if settings.shape_reward:
        reward += f", shaped by {printable(settings.shape_reward)}"
    if settings.gamma < 1:
        reward += f", discounted by {settings.gamma}"
    return reward


def _chosen(settings: Settings, asked: Values) -> Values:
    """What the user left open, if it matters or is not the usual."""
    always = ("minutes", "teacher", "seed")
    shown_above = ("players", "variants", "opponents", "reward", "network", *SHAPE_SETTINGS)
    return {
        name: value
        for name, value in vars(settings).items()
        if name not in (*asked, *shown_above) and (name in always or value != DEFAULTS[name])
    }
