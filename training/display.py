"""What a run shows as it goes: its opening lines, a progress bar and its results."""

from collections import Counter
from typing import Any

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


def game_lines(settings: Settings) -> list[str]:
    """What is played, against whom, and for which reward."""
    sizes: dict[str, set[int]] = {}
    for table in table_options(vars(settings)):
        options = " ".join(changed_options(table)) or "the standard options"
        sizes.setdefault(options, set()).add(table.players)
    games = [f"{', '.join(map(str, sorted(at)))} seats with {what}" for what, at in sizes.items()]
    for name in ("late_starts", "varied_options"):
        if share := getattr(settings, name):
            games.append(f"{name.replace('_', ' ')} at {share:.0%} of the tables")
    weights = Counter(settings.opponents)
    opponents = [
        f"{printable(name)} {each / weights.total():.0%}" for name, each in weights.items()
    ]
    reward = [settings.reward]
    if settings.final_reward:
        reward.append(f"giving way to {settings.final_reward}")
    if settings.shape_reward:
        reward.append(f"shaped by {printable(settings.shape_reward)}")
    if settings.gamma < 1:
        reward.append(f"discounted by {settings.gamma}")
    return [
        f"Game: {'; '.join(games)}",
        f"Opponents: {', '.join(opponents)}",
        f"Reward: {', '.join(reward)}",
    ]


def chosen_line(settings: Settings, asked: Values) -> str:
    """What the user left open, if it matters or is not the usual."""
    always = ("minutes", "teacher", "seed")
    shown_above = ("players", "variants", "opponents", "reward", "network", *SHAPE_SETTINGS)
    chosen = {
        name: value
        for name, value in vars(settings).items()
        if name not in (*asked, *shown_above) and (name in always or value != DEFAULTS[name])
    }
    return f"Chosen for you: {listed(chosen) or 'nothing unusual'}"
