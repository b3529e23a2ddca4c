"""Stores what a release makes, and how it goes on from it: `python make_files.py FOLDER`.

Run it with that release installed, once. The tests open the files with today's code, play on with
the functions here, and must get the same digests.
"""

import gzip
import hashlib
import json
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np

import tenpennies_env as tp

SMALL_MODEL = Path(__file__).parent / "1" / "run"
OPPONENTS = ("random", "greedy", "expert", "search", "novice", "strong", "champion")
SHORT = {"rounds": (1, 5), "reshuffles": 1}


class Counting:
    """An opponent with a memory."""

    def reset(self, seed):
        self.moves = seed % 7

    def act(self, obs):
        self.moves += 1
        legal = obs["action_mask"].nonzero()[0]
        return int(legal[self.moves % len(legal)])


def play_on(thing, steps=300):
    """A digest of all that a game or an environment shows while greedy plays on in it."""
    greedy, digest = tp.load_agent("greedy"), hashlib.sha256()
    if isinstance(thing, tp.BatchEnv):
        games = [tp.Game(thing.options, position=thing.position(t)) for t in range(thing.tables)]
        actions = [game.legal_actions()[0] for game in games]
    for _ in range(steps):
        if isinstance(thing, tp.Game):
            thing.step(greedy.act(thing.observe()))
            shown = thing.state()
            if thing.over:
                thing.reset()
        elif isinstance(thing, tp.raw_env):
            obs, _, over, _, _ = thing.last()
            thing.reset() if over else thing.step(greedy.act(obs))
            shown = thing.render().encode() if thing.render_mode else thing.state()
        elif isinstance(thing, tp.SoloEnv):
            shown, _, over, _, _ = thing.step(thing.action_masks().argmax())
            shown = shown.astype(np.int8)
            if over:
                thing.reset()
        elif isinstance(thing, tp.BatchEnv):
            step = thing.step(actions)
            shown, actions = step.observation, greedy.act_batch(*step[:2])
        else:
            shown = thing.step(thing.action_masks().argmax(axis=1))[0].astype(np.int8)
        digest.update(shown)
    return digest.hexdigest()[:16]


def environments():
    """One of each kind, just reset."""
    from tenpennies_env.training import TableVecEnv

    pool = ["random", "greedy", "expert", tp.SearchAgent(playouts=8), SMALL_MODEL]
    made = {
        "env": tp.env(players=3, **SHORT),
        "watched": tp.env(players=2, render_mode="ansi", render_view=0, **SHORT),
        "solo": tp.SoloEnv(players=4, opponents=pool, **SHORT),
        "solo with a memory": tp.SoloEnv(players=2, opponents=Counting(), seat=1, **SHORT),
        "batch": tp.BatchEnv(3, players=3, threads=2, reuse_arrays=True, **SHORT),
    }
    for env in made.values():
        env.reset(seed=1)
    made["vec"] = TableVecEnv(3, 3, [*pool[:3], pool[4], Counting], seed=1, **SHORT)
    made["vec"].reset()
    return made | {"game": tp.Game(tp.Options(players=2, **SHORT), seed=1)}


def opponents_results(name):
    """In batches, and beside an agent that plays one game at a time."""
    games = 2 if name in ("search", "grandmaster") else 12
    return [
        tp.evaluate(name, games=games, workers=1, **SHORT).mean_score,
        tp.evaluate(Counting, name, players=3, games=3, workers=1, rounds=(2,)).mean_score,
    ]


def likeliest_moves(model):
    batch, greedy = tp.BatchEnv(16, players=2, seed=0), tp.load_agent("greedy")
    step = batch.reset()
    for _ in range(9):
        step = batch.step(greedy.act_batch(*step[:2]))
    masks = step.action_mask.astype(np.bool_)
    return model.predict(step.observation, action_masks=masks, deterministic=True)[0].tolist()


def main(folder):
    from tenpennies_env.training import Settings, train

    things, digests = environments(), {}
    digests["from the start"] = {name: play_on(thing, 25) for name, thing in things.items()}
    settings = Settings(steps=512, tables=4, rollout=256, batch=64, rank_width=4, table_width=4)
    with tempfile.TemporaryDirectory() as run:
        model = train(settings, run)
    model.save(folder / "trained.zip")
    digests["trained"] = likeliest_moves(model)
    ladder = tp.tournament(["random"], games=4, **SHORT)
    (folder / "tournament.json").write_text(json.dumps(ladder.to_dict()))
    others = {
        "settings": settings,
        "tournament": ladder,
        "record": tp.Record(tp.Options(players=2), 7, ["draw"]),
        "refusal": tp.IllegalActionError("why"),
        "failure": tp.AgentError("bot", "raised", 0, things["game"].position()),
        "sb3": tp.SB3Agent(model, deterministic=True),
    }
    (folder / "objects.pickle.gz").write_bytes(gzip.compress(pickle.dumps(things | others)))
    digests["from the pickle"] = {name: play_on(thing) for name, thing in things.items()}
    digests["opponents"] = {name: opponents_results(name) for name in OPPONENTS}
    (folder / "expected.json").write_text(json.dumps(digests, indent=1) + "\n")


if __name__ == "__main__":
    # Through the import, so that the pickles name this module and not `__main__`.
    import make_files

    make_files.main(Path(sys.argv[1]))
