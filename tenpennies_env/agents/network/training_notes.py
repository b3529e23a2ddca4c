"""Whether the way that a model was trained lets it `assess`."""

from collections.abc import Mapping
from typing import Any


def why_no_win_chances(settings: Any, is_told_its_opponents: bool) -> str | None:
    """Why a run with these settings has not learned chances of winning in self-play."""
    if not isinstance(settings, Mapping):
        return "it does not say how it was trained"
    if settings.get("reward") != "win":
        return f"it learned the {settings.get('reward')!r} reward"
    if is_told_its_opponents and settings.get("critic_sees_hands"):
        return "its critic learned with a view of the hidden hands"
    if settings.get("learn_from", 1) < 1:
        return "learning from only the larger advantages has biased its critic"
    opponents = list(settings.get("opponents", ()))
    if not opponents or opponents.count("self") < len(opponents) / (1 + is_told_its_opponents):
        return "too few of its opponents were itself"
    return None
