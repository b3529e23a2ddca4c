"""The agents that a server seats, and the threads in which the user's own ones run."""

import queue
import reprlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar

from tenpennies_env.agents.catalogue import BUILT_IN
from tenpennies_env.agents.names import looks_importable, spelled
from tenpennies_env.agents.seating import Entrant
from tenpennies_env.exceptions import BadValueError

Result = TypeVar("Result")


class Roster:
    """The built-in agents and those that were named, and no others.

    Args:
        make: Makes an entrant of a name. Each game gets its own.

    Attributes:
        about: A line on each, by name.
    """

    def __init__(self, named: Sequence[str], make: Callable[[str], Entrant]) -> None:
        self.about = (
            dict.fromkeys(map(spelled, named), "Named when this server was started.") | BUILT_IN
        )
        self._make = make
        self._jobs: dict[str, queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]]] = {}
        self._lock = threading.Lock()

    def allowed(self, name: Any) -> str:
        if not isinstance(name, str) or spelled(name) not in self.about:
            raise BadValueError(
                f"this server does not seat {reprlib.repr(name)}: start it again, and name that "
                "agent after --against"
            )
        return spelled(name)

    def load(self, name: str) -> Entrant:
        """Call it inside `run`."""
        return self._make(self.allowed(name))

    def policies(self, names: Sequence[str]) -> list[Entrant]:
        """Those that have `probabilities`, to be asked for them from any thread."""
        policies = []
        for name in (name for name in dict.fromkeys(map(spelled, names)) if name in self.about):
            entrant = self.run(name, partial(self.load, name))
            if ask := getattr(entrant.agent, "probabilities", None):
                relay = partial(self._relay, name, ask)
                agent: Any = SimpleNamespace(probabilities=relay, history=entrant.history)
                policies.append(Entrant(entrant.name, agent))
        return policies

    def _relay(self, name: str, method: Callable[[Any], Result], argument: Any) -> Result:
        return self.run(name, partial(method, argument))

    def run(self, name: str, job: Callable[[], Result]) -> Result:
        """Wait for a job that makes or asks the agent of that name.

        Some things, such as an sqlite connection, work only in the thread that made them. So the
        agents of one module of the user's always run in one thread.
        """
        if (name := self.allowed(name)) in BUILT_IN:
            return job()
        home = name.partition(":")[0] if looks_importable(name) else name
        with self._lock:
            if home not in self._jobs:
                self._jobs[home] = queue.SimpleQueue()
                # An executor's thread would keep the server from ending while an agent hangs.
                threading.Thread(target=self._work, args=[home], daemon=True).start()
        done: Future[Result] = Future()
        self._jobs[home].put((job, done))
        return done.result()

    def _work(self, home: str) -> None:
        while True:
            job, done = self._jobs[home].get()
            try:
                done.set_result(job())
            except BaseException as error:
                done.set_exception(error)
