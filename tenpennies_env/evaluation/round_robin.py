"""`tournament`: every agent against every other, on the same deals."""

import contextlib
import hashlib
import itertools
import json
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from tenpennies_env import __version__
from tenpennies_env.agents.by_name.names import GREEDY
from tenpennies_env.agents.by_name.resolver import AgentSource, is_several, resolve
from tenpennies_env.agents.network.tensor_files import read_tensors, write_tensors
from tenpennies_env.agents.scripted.greedy import GreedyAgent
from tenpennies_env.agents.seats.entrants import Entrant, with_unique_names
from tenpennies_env.core.runtime.checks import true_or_false
from tenpennies_env.evaluation.methods import MAX_AGENTS, Method, OtherSeats
from tenpennies_env.evaluation.playing.schedule import Schedule
from tenpennies_env.evaluation.playing.score_sheets import Sheets
from tenpennies_env.evaluation.results import Evaluation, Tournament, summarise
from tenpennies_env.evaluation.statistics.figures import Rating
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.files import PathName, user_path

MATCH_FORMAT = 1


def tournament(
    agents: Iterable[AgentSource] | Mapping[str, AgentSource],
    *,
    players: int = 2,
    games: int = 2000,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    keep_in: PathName | None = None,
    resume: bool = False,
    on_illegal: str = "raise",
    concurrent: int = 1,
    **options: Any,
) -> Tournament:
    """Play a round robin, and rate the agents. Greedy is rated 0, and joins if it is absent.

    Heads-up, each pair plays one match. At a larger table it plays two: each agent sits alone
    among copies of the other.

    Args:
        agents: Up to 200 agents, as `evaluate` takes them, or a dict of them by name.
        games: In each match.
        keep_in: A folder that keeps each finished match, until all have been played.
        resume: Play only the matches that `keep_in` lacks, and those of your own code.
        players, seed, workers, progress, on_illegal, concurrent, options: As for `evaluate`.
    """
    from tenpennies_env.evaluation.statistics.ratings import fit_ratings

    options = {"players": players, **options}
    schedule = Schedule(games, seed, workers, progress, options, on_illegal, concurrent)
    if true_or_false("resume", resume) and keep_in is None:
        raise BadValueError("resume needs keep_in, the folder in which the matches were kept")
    entrants, anchor = _field(agents)
    heads_up = schedule.options.players == 2
    pairing = itertools.combinations if heads_up else itertools.permutations
    pairs = [(first, second) for first, second in pairing(range(len(entrants)), 2)]
    others = schedule.options.players - 1
    matches = [[entrants[first], *[entrants[second]] * others] for first, second in pairs]
    if keep_in is None:
        played = schedule.play(matches)
    else:
        played = _play_and_keep(schedule, matches, user_path(keep_in), resume)
    elos, reaches = fit_ratings(pairs, np.array([sheets.wins for sheets in played]), anchor)

    by_pair = dict(zip(pairs, played, strict=True))
    if heads_up:
        by_pair |= {pair[::-1]: sheets.from_other_side() for pair, sheets in by_pair.items()}
    ranking = sorted(range(len(entrants)), key=lambda number: -elos[number])
    names = [entrant.name for entrant in entrants]

    def cell(row: int, column: int) -> Evaluation:
        agent = Method(names[row], [entrants[row]])
        against = OtherSeats([entrants[column]] * others, names[column], is_mixed=False)
        return summarise(agent, against, [by_pair[row, column]], schedule)

    return Tournament(
        ratings=tuple(
            Rating(names[n], elos[n], (elos[n] - reaches[n], elos[n] + reaches[n])) for n in ranking
        ),
        anchor=names[anchor],
        matches=tuple(cell(*pair) for pair in itertools.permutations(ranking, 2)),
        games_played=sum(sheets.wins.size for sheets in played),
        seed=schedule.seed,
        options=schedule.options,
    )


def _field(agents: Iterable[AgentSource] | Mapping[str, AgentSource]) -> tuple[list[Entrant], int]:
    """The entrants under distinct names, and the number of greedy among them."""
    if not is_several(agents):
        raise BadTypeError("agents must be a list of agents, or a dict of them by name")
    sources = list(agents.values() if isinstance(agents, Mapping) else agents)
    if len(sources) > MAX_AGENTS:
        raise BadValueError(f"a tournament takes up to {MAX_AGENTS} agents, not {len(sources)}")
    entrants = [resolve(source) for source in sources]
    if isinstance(agents, Mapping):
        entrants = [replace(e, name=str(name)) for name, e in zip(agents, entrants, strict=True)]
    kinds = [entrant.abilities.is_built_in and type(entrant.agent) for entrant in entrants]
    anchor = kinds.index(GreedyAgent) if GreedyAgent in kinds else len(entrants)
    if anchor == len(entrants):
        entrants.append(resolve(GREEDY))
    if len(entrants) < 2:
        raise BadValueError("a tournament needs at least one agent besides greedy")
    return with_unique_names(entrants), anchor


def _play_and_keep(
    schedule: Schedule, matches: list[list[Entrant]], folder: Path, resume: bool
) -> list[Sheets]:
    """Keep each match's sheets in a file, until all have been played."""
    if folder.exists() and not folder.is_dir():
        raise BadValueError(f"{str(folder)!r} is a file; matches are kept in a folder")
    # What decides the play of a user's own code is unknown, so its matches are not kept.
    paths = {
        number: folder / _file_name(schedule, match)
        for number, match in enumerate(matches)
        if not any(entrant.abilities.runs_users_code for entrant in match)
    }
    played = {}
    for number, path in paths.items():
        if resume and path.exists():
            try:
                played[number] = Sheets(**read_tensors(path, "match", MATCH_FORMAT)[0])
            except ValueError as error:
                warnings.warn(f"{error}. That match is played again.", stacklevel=1)
    left = [number for number in range(len(matches)) if number not in played]

    def keep(place: int, sheets: Sheets) -> None:
        played[left[place]] = sheets
        if path := paths.get(left[place]):
            try:
                folder.mkdir(parents=True, exist_ok=True)
                write_tensors(path, sheets._asdict(), {"kind": "match", "format": MATCH_FORMAT})
            except OSError as error:
                warnings.warn(f"finished matches cannot be kept: {error}", stacklevel=1)

    schedule.play([matches[number] for number in left], on_finished=keep)
    with contextlib.suppress(OSError):
        for path in paths.values():
            path.unlink(missing_ok=True)
        folder.rmdir()
    return [played[number] for number in range(len(matches))]


def _file_name(schedule: Schedule, match: list[Entrant]) -> str:
    """From all that decides the match's result.

    So it is played again if a setting or a model has changed, and tournaments can share a folder.
    """
    options = asdict(schedule.options)
    job = [__version__, options, schedule.seed, schedule.deals, schedule.replaces_illegal]
    agents = [(entrant.name, entrant.version) for entrant in match]
    digest = hashlib.sha256(json.dumps([job, agents]).encode())
    return f"{digest.hexdigest()[:24]}.safetensors"
