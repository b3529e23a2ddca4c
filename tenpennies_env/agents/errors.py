"""The error for an agent that fails, with all that it takes to see the failure again."""

import json
import site
import sysconfig
import traceback

from tenpennies_env.core.rules.position import Position, write_position
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.rules.state import State
from tenpennies_env.exceptions import BadValueError

# An agent that calls `sys.exit` has failed too; it must not end the program silently.
AGENT_FAILURES = (Exception, SystemExit)
_INSTALLED = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    "<frozen",
)


class AgentError(BadValueError):
    """An agent raised, or chose a move that is not legal.

    `env.reset(seed=error.seed, options={"position": error.position})` shows it the same decision.

    Attributes:
        agent: Its name.
        problem: What it did.
        seed: The deal's seed for `env.reset`. None outside evaluation.
        position: The game at that decision.
    """

    def __init__(self, agent: str, problem: str, seed: int | None, position: Position) -> None:
        super().__init__(agent, problem, seed, position)
        self.agent, self.problem, self.seed, self.position = agent, problem, seed, position

    def __str__(self) -> str:
        deal = "" if self.seed is None else f" of the deal with seed {self.seed}"
        return (
            f"agent {self.agent!r} {self.problem}\n"
            f"It was player_{self.position['actor']} in round {self.position['round']}"
            f"{deal}, at this position:\n"
            f"{json.dumps(self.position, separators=(',', ':'))}"
        )


class IllegalMoveError(AgentError, IllegalActionError):
    """An agent's answer was no legal action."""


def exception_error(name: str, error: BaseException, seed: int | None, game: State) -> AgentError:
    return AgentError(name, describe_failure(error), seed, write_position(game))


def illegal_move_error(
    name: str, reason: BaseException, seed: int | None, game: State
) -> AgentError:
    return IllegalMoveError(name, f"played an illegal move: {reason}", seed, write_position(game))


def describe_failure(error: BaseException) -> str:
    """What was raised, at the user's own line: the command line shows no traceback."""
    frames = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith("tenpennies_env.")
    ]
    own = [frame for frame in frames if not frame[0].startswith(_INSTALLED)]
    # An agent that is itself installed has at least the line that the package called.
    places = [f" ({file}, line {line})" for file, line in own[-1:] or frames[:1]]
    return f"raised {type(error).__name__}: {error}{''.join(places)}"
