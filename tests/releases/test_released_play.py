"""What has been released and must never change: observation version 1, deals, the opponents.

If this fails, mend the code and leave the stored file alone. Models and published results depend
on it.
"""

import hashlib
import json
from pathlib import Path

import make_files
import pytest
from scenes import moves, started

import tenpennies_env as tp
from tenpennies_env.core.observation.layout import STATE_BLOCKS

STORED = Path(__file__).parent
RELEASED = json.loads((STORED / "1" / "games.json").read_text())
OPPONENTS = json.loads((STORED / "1" / "expected.json").read_text())["opponents"]
for release in ("2", "3"):
    OPPONENTS |= json.loads((STORED / release / "opponents.json").read_text())


def fingerprint(agent, seed, options):
    """Digests of one game with the agent in every seat, apart so as to show what has changed."""
    env = started(seed, **options, observation_version=1)
    digests = {key: hashlib.sha256() for key in ("actions", "observation", "action_mask", "state")}
    opening = []
    for action in moves(env, tp.load_agent(agent, seed=seed)):
        opening += [tp.action_name(action)][: 12 - len(opening)]
        digests["actions"].update(action.to_bytes(2, "little"))
        digests["state"].update(env.state())
        for key, values in env.last()[0].items():
            digests[key].update(values)
    return {
        "opening": ", ".join(opening),
        "scores": env.position()["scores"],
        **{key: digest.hexdigest()[:16] for key, digest in digests.items()},
    }


def layout():
    return [f"{block.name} {block.shape} {block.high}" for block in STATE_BLOCKS]


def test_version_one_keeps_its_blocks_and_bounds():
    assert layout() == RELEASED["layout"]


@pytest.mark.parametrize(
    "game", RELEASED["games"], ids=lambda game: f"{game['agent']}-{game['seed']}"
)
def test_a_released_game_plays_and_looks_the_same(game):
    assert fingerprint(game["agent"], game["seed"], game["options"]) == game["fingerprint"]


@pytest.mark.parametrize("name", OPPONENTS)
def test_a_released_opponent_keeps_its_play(name):
    assert make_files.opponents_results(name) == OPPONENTS[name]
