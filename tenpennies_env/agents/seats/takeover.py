"""An agent from which a reference player takes over some of the decisions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.agents.copying import fresh_agent
from tenpennies_env.agents.protocol import (
    Decisions,
    Team,
    answers_of,
    remembers,
    reset_agent,
    takes_views,
)
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.core.kernels import WAIT
from tenpennies_env.core.observation.reading import by_block
from tenpennies_env.core.rules.actions import ACTIONS, BUY, DISCARD
from tenpennies_env.core.rules.state import Integers

# Between them they cover every decision once.
KINDS = ("buying", "laying", "discarding")


def taken_over(agent: Entrant, reference: Entrant, part: str) -> Entrant:
    """`part` is one of `KINDS`, or a round, as in `"round 3"`."""
    team: Any = _TakenOver(agent, reference, part)
    name = f"{agent.name}, with {reference.name}'s {part}"
    return Entrant(name, team, is_remade_by_name=agent.can_travel and reference.can_travel)


class _TakenOver(Team):
    def __init__(self, agent: Entrant, reference: Entrant, part: str) -> None:
        self.members, self._part = (agent.agent, reference.agent), part
        self._lengths = agent.history, reference.history
        self.history = max(self._lengths)

    def reset(self, seed: int) -> None:
        """As evaluation would for each of the two alone."""
        self._playing = [fresh_agent(member) for member in self.members]
        for each in self._playing:
            reset_agent(each, seed)

    def answers(self, decisions: Decisions) -> Any:
        agent, reference = self._playing
        is_theirs = self._in_question(decisions)
        needs_both = self._part in KINDS[1:]
        to_agent, to_reference = map(decisions.recalling, self._lengths)
        own = _asked(agent, to_agent, ~is_theirs | needs_both | (decisions.view is None))
        theirs = _asked(reference, to_reference, is_theirs)
        if needs_both:
            # If either would lay, the decision is one of laying. If neither would, of discarding.
            # An illegal answer of the agent's is of whichever kind the reference's is.
            ours, others = _as_actions(own), _as_actions(theirs)
            is_legal = (decisions.masks * (np.arange(ACTIONS) == ours[:, None])).any(axis=1)
            both_discard = ((ours >= DISCARD) | ~is_legal) & (others >= DISCARD)
            is_theirs &= (both_discard == (self._part == "discarding")) | (others < 0)
        if decisions.view is None:
            return np.where(is_theirs, theirs, own)
        return theirs if is_theirs[0] else own

    def _in_question(self, decisions: Decisions) -> NDArray[np.bool_]:
        """The rows at which the reference may take over."""
        rows: NDArray[np.bool_] = decisions.masks[:, BUY] == (self._part == "buying")
        if self._part not in KINDS:
            number = int(self._part.removeprefix("round "))
            rows = by_block(decisions.observations)["round"][:, number - 1] != 0
        return rows


def _asked(agent: Any, decisions: Decisions, needed: NDArray[np.bool_]) -> Any:
    """One that may remember by `act` is shown every decision, as it would be alone."""
    if needed.all() or (remembers(agent) and not takes_views(agent)):
        return answers_of(agent, decisions)
    answers = np.full(len(needed), WAIT)
    if needed.any():
        answers[needed] = answers_of(agent, decisions.rows(needed.nonzero()[0]))
    return answers


def _as_actions(answers: Any) -> Integers:
    actions = np.asarray(answers)
    return actions if actions.dtype.kind in "iu" else np.full(len(answers), WAIT)
