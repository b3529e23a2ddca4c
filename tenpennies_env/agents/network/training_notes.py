"""What a model file says of how it was trained."""

import os
from collections import Counter
from collections.abc import Mapping
from typing import Any


def trained_with(notes: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of its run, or of the model that it was taken out of and perhaps changed."""
    settings = notes.get("settings") or notes.get("settings_of_original")
    return dict(settings) if isinstance(settings, Mapping) else {}


def without_folders(note: Any) -> Any:
    """A model is passed around, so its notes keep only the last part of a full path."""
    if isinstance(note, Mapping):
        return {without_folders(key): without_folders(value) for key, value in note.items()}
    if isinstance(note, list | tuple):
        return [without_folders(each) for each in note]
    if isinstance(note, str) and os.path.isabs(note):
        return f".../{os.path.basename(os.path.normpath(note))}"
    return note


def why_no_win_chances(settings: Any, is_told_its_opponents: bool) -> str | None:
    """Why a run with these settings has not learned chances of winning in self-play."""
    if not isinstance(settings, Mapping):
        return "it does not say how it was trained"
    if settings.get("reward") != "win":
        return f"it learned the {settings.get('reward')!r} reward"
    if settings.get("shape_reward"):
        return "it learned a shaped reward"
    if settings.get("gamma", 1) < 1:
        return "it learned a discounted reward"
    if is_told_its_opponents and settings.get("critic_sees_hands"):
        return "its critic learned with a view of the hidden hands"
    if settings.get("learn_from", 1) < 1:
        return "learning from only the larger advantages has biased its critic"
    weights: Counter[str] = Counter(settings.get("opponents", ()))
    if not weights or weights["self"] < weights.total() / (1 + is_told_its_opponents):
        return "too few of its opponents were itself"
    return None
