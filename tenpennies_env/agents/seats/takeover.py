"""An agent from which a reference player takes over some of the decisions."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.agents.protocol import Abilities
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.agents.seats.seat import Decisions, Seat
from tenpennies_env.core.kernels import WAIT
from tenpennies_env.core.observation.logs import shortened
from tenpennies_env.core.observation.reading import by_block
from tenpennies_env.core.rules.actions import ACTIONS, BUY, DISCARD
from tenpennies_env.core.rules.state import Integers

# Between them they cover every decision once.
KINDS = ("buying", "laying", "discarding")


def taken_over(agent: Entrant, reference: Entrant, part: str) -> Entrant:
    """`part` is one of `KINDS`, or a round, as in `"round 3"`."""
    placeholder: Any = object()  # seats and lineups tell agents apart by identity
    name = f"{agent.name}, with {reference.name}'s {part}"
    return _TakenOver(name, placeholder, pair=(agent, reference), part=part)


@dataclass(frozen=True, eq=False, kw_only=True)
class _TakenOver(Entrant):
    pair: Sequence[Entrant]
    part: str

    @functools.cached_property
    def abilities(self) -> Abilities:
        remembers = any(member.remembers for member in self.pair)
        history = max(member.history for member in self.pair)
        return Abilities("choose", remembers, has_reset=True, history=history)

    @property
    def members(self) -> Sequence[Entrant]:
        return self.pair

    def sit(self, deals_repeat: bool = False) -> Seat:
        return _SeatForTwo(self, [member.sit(deals_repeat) for member in self.pair])

    def with_own_generator(self) -> Self:
        return replace(self, pair=[member.with_own_generator() for member in self.pair])


class _SeatForTwo(Seat):
    def __init__(self, entrant: _TakenOver, seats: Sequence[Seat]) -> None:
        super().__init__(entrant.name, entrant.agent)
        self.abilities, self._seats, self._part = entrant.abilities, seats, entrant.part

    def reset(self, seed: int) -> None:
        for seat in self._seats:
            seat.reset(seed)

    def leave(self) -> None:
        for seat in self._seats:
            seat.leave()

    def answers(self, decisions: Decisions) -> Any:
        agent, reference = self._seats
        is_theirs = self._in_question(decisions)
        needs_both = self._part in KINDS[1:]
        own = _asked(agent, decisions, ~is_theirs | needs_both | (decisions.view is None))
        theirs = _asked(reference, decisions, is_theirs)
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


def _asked(seat: Seat, decisions: Decisions, needed: NDArray[np.bool_]) -> Any:
    """One that may remember by `act` is shown every decision, as it would be alone."""
    observations, masks, view, histories = decisions
    length = seat.abilities.history  # which may be shorter than the other's
    histories = shortened(histories, length) if length and histories is not None else None
    if needed.all() or (seat.abilities.remembers and seat.abilities.method == "act"):
        return seat.answers(Decisions(observations, masks, view, histories))
    answers = np.full(len(needed), WAIT)
    if needed.any():
        rows = needed.nonzero()[0]
        histories = None if histories is None else histories[rows]
        answers[rows] = seat.answers(Decisions(observations[rows], masks[rows], view, histories))
    return answers


def _as_actions(answers: Any) -> Integers:
    actions = np.asarray(answers)
    return actions if actions.dtype.kind in "iu" else np.full(len(answers), WAIT)
