"""Telling the package's refusals of bad input from slips in code."""

import traceback


def is_refusal(error: BaseException) -> bool:
    """Whether one of the package's own `raise` statements raised it, with words for the user."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if not (frames and isinstance(error, ValueError | TypeError | ImportError)):
        return False
    statement = traceback.extract_tb(error.__traceback__)[-1].line or "raise"
    is_ours = frames[-1].f_globals.get("__name__", "").startswith(f"{__package__}.")
    return is_ours and statement.startswith("raise")
