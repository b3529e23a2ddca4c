"""An agent from which a reference player takes over some of the decisions."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.agents.copying import copy_agent
from tenpennies_env.agents.protocol import (
    BuiltInAgent,
    act_on_rows,
    answer_of,
    reset_agent,
    takes_views,
)
from tenpennies_env.agents.seating import Entrant
from tenpennies_env.core.observation.layout import Observation
from tenpennies_env.core.observation.reading import as_views
from tenpennies_env.core.rules.actions import ACTIONS, BUY, DISCARD
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.rules.state import Bytes, Integers
from tenpennies_env.records.view import View

# Between them they cover every decision once.
KINDS = ("buying", "laying", "discarding")


def taken_over(agent: Entrant, reference: Entrant, decisions: str) -> Entrant:
    """`decisions` is one of `KINDS`, or a round, as in `"round 3"`."""
    kind: type[_Takeover] = _InBatches
    if agent.remembers or reference.remembers:
        needs_views = takes_views(agent.agent) or takes_views(reference.agent)
        kind = _FromViews if needs_views else _OneByOne
    name = f"{agent.name}, with {reference.name}'s {decisions}"
    made: Any = kind(agent, reference, decisions)
    return Entrant(name, made)


class _Takeover:
    def __init__(self, agent: Entrant, reference: Entrant, decisions: str) -> None:
        self._given = [(each.name, each.agent) for each in (agent, reference)]
        self._decisions = decisions
        self.gains_from_batches = all(
            getattr(each, "gains_from_batches", True) for _, each in self._given
        )

    def reset(self, seed: int) -> None:
        """As evaluation would for each of the two alone."""
        self._pair: list[Any] = []
        for name, given in self._given:
            if isinstance(given, BuiltInAgent):
                self._pair.append(copy.copy(given))
            elif hasattr(given, "reset"):
                self._pair.append(given)
            else:
                self._pair.append(copy_agent(given, name, for_another_seat=False))
            reset_agent(self._pair[-1], seed)

    def _in_question(self, observations: Bytes, masks: Bytes) -> NDArray[np.bool_]:
        """The rows at which the reference may take over."""
        if self._decisions not in KINDS:
            number = int(self._decisions.removeprefix("round "))
            is_round: NDArray[np.bool_] = as_views(observations)["round"][:, number - 1] != 0
            return is_round
        is_offer: NDArray[np.bool_] = masks[:, BUY] != 0
        return is_offer if self._decisions == "buying" else ~is_offer

    def _overrules(self, own: Integers, theirs: Integers, masks: Bytes) -> NDArray[np.bool_]:
        """If either would lay, the decision is one of laying. If neither would, of discarding.

        An illegal answer of the agent's is of whichever kind the reference's is.
        """
        is_legal = (masks * (np.arange(ACTIONS) == own[..., None])).any(axis=-1)
        both_discard: NDArray[np.bool_] = ((own >= DISCARD) | ~is_legal) & (theirs >= DISCARD)
        if self._decisions in KINDS[1:]:
            return both_discard if self._decisions == "discarding" else ~both_discard
        return np.ones_like(both_discard)


class _InBatches(_Takeover):
    def act_batch(self, observations: Bytes, masks: Bytes) -> Integers:
        agent, reference = self._pair
        actions = np.array(act_on_rows(agent, observations, masks))
        rows = np.flatnonzero(self._in_question(observations, masks))
        if len(rows):
            theirs = np.asarray(act_on_rows(reference, observations[rows], masks[rows]))
            is_theirs = self._overrules(actions[rows], theirs, masks[rows])
            actions[rows] = np.where(is_theirs, theirs, actions[rows])
        return actions


class _Singly(_Takeover):
    def _decide(self, obs: Observation, view: View | None) -> Any:
        is_in_question = self._in_question(obs["observation"][None], obs["action_mask"][None])[0]
        agent, reference = self._pair
        needs_both = is_in_question and self._decisions in KINDS[1:]
        # One that may remember by `act` is shown every decision, as it would be alone.
        own, theirs = (
            _answer(each, obs, view) if is_needed or _follows_by_acting(each) else None
            for each, is_needed in (
                (agent, needs_both or not is_in_question),
                (reference, is_in_question),
            )
        )
        if needs_both and theirs in range(ACTIONS):
            move = own if own in range(ACTIONS) else ACTIONS
            is_in_question = self._overrules(np.array(move), np.array(theirs), obs["action_mask"])
        answer = theirs if is_in_question else own
        if isinstance(answer, IllegalActionError):
            raise answer
        return answer


def _answer(agent: Any, obs: Observation, view: View | None) -> Any:
    """Text that is no move matters only if this answer is the one that is played."""
    try:
        return answer_of(agent, obs, view)
    except IllegalActionError as refusal:
        if not takes_views(agent):
            raise
        return refusal


def _follows_by_acting(agent: object) -> bool:
    return not hasattr(agent, "act_batch") and not takes_views(agent)


class _OneByOne(_Singly):
    def act(self, obs: Observation) -> Any:
        return self._decide(obs, None)


class _FromViews(_Singly):
    def choose(self, view: View) -> Any:
        return self._decide(view.obs, view)
