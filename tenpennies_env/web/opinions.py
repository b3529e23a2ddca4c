"""What agents would have done at each move of a recorded game."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tenpennies_env.agents.errors import AGENT_FAILURES, exception_error
from tenpennies_env.agents.network.choices import choices_of_actions
from tenpennies_env.agents.protocol import own_attribute
from tenpennies_env.agents.search.advice import adviser
from tenpennies_env.agents.seats.driver import picks_in
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Floats, Integers
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.records.game_record import GameRecord
from tenpennies_env.records.view import View
from tenpennies_env.web.table_json import Json, move_json

_MOST_ROWS, _LEAST_CHANCE = 6, 0.01


def opinions(
    record: GameRecord, entrants: Sequence[Entrant], views: Mapping[int, View]
) -> dict[int, Json]:
    """`views` has the mover's view of each move that is wanted, by its index in the record."""
    if not views:
        return {}
    observations = np.array([view.obs["observation"] for view in views.values()])
    masks = np.array([view.obs["action_mask"] for view in views.values()])
    advised, _ = adviser().assess(observations, masks)
    chances = np.stack([*(_chances(each, record, views) for each in entrants), advised], axis=1)
    kinds = choices_of_actions(observations, masks)
    return {
        number: {"rows": _rows(view, record.moves[number], kinds[row], chances[row])}
        for row, (number, view) in enumerate(views.items())
    }


def _rows(view: View, played: int, kinds: Integers, chances: Floats) -> list[Json]:
    """The played move and the likeliest others. Moves that differ only in suit count as one.

    `chances` has a row for each agent, and then the adviser's, which helps to pick the suits.
    """
    legal = np.flatnonzero(kinds >= 0)
    favourites = legal[(-chances[:, legal].max(axis=0)).argsort(kind="stable")].tolist()
    action_of_kind = {kinds[action]: action for action in reversed([played, *favourites])}
    shares = {
        action: chances[:, kinds == kind].sum(axis=1) for kind, action in action_of_kind.items()
    }
    others = [a for a in shares if a != played and shares[a][:-1].max(initial=0) >= _LEAST_CHANCE]
    others = sorted(others, key=lambda action: -shares[action][:-1].max())[: _MOST_ROWS - 1]
    rows = [(action, shares[action][:-1].round(3).tolist()) for action in (played, *others)]
    return [
        {"phrase": move_json(view, move), "chances": each, "wasPlayed": move == played}
        for move, each in sorted(rows, key=lambda row: row[1], reverse=True)
    ]


def _chances(entrant: Entrant, record: GameRecord, views: Mapping[int, View]) -> Floats:
    """A row for each move. An agent without `probabilities` gets a 1 where it would have played."""
    if own_attribute(entrant.agent, "probabilities"):
        return np.array([_probabilities(entrant, record, *each) for each in views.items()])
    played = dataclasses.replace(record, moves=record.moves[: max(views) + 1])
    picks = dict(picks_in(played, {view.actor: entrant for view in views.values()}))
    return np.eye(ACTIONS)[[picks[number] for number in views]]


def _probabilities(entrant: Entrant, record: GameRecord, number: int, view: View) -> Floats:
    obs: dict[str, Any] = copy.deepcopy({**view.obs})
    if entrant.history:
        obs["history"] = view.array(entrant.history)
    try:
        given = np.asarray(own_attribute(entrant.agent, "probabilities")(obs), np.float64)
    except AGENT_FAILURES as error:
        raise exception_error(entrant.name, error, None, record.game(number).states[0]) from error
    mask = view.obs["action_mask"]
    if given.shape != (ACTIONS,) or not (given.min() >= 0 and abs(given @ mask - 1) < 0.01):
        raise BadValueError(
            f"agent {entrant.name!r}: probabilities(obs) must give {ACTIONS} numbers, and "
            f"those of the legal actions must add up to 1. At move {number + 1} it does not."
        )
    return given
