"""Stores release 3's pickled objects and its archive: `python make_files_3.py FOLDER`.

As with `make_files.py`, run it once, with that release installed.
"""

import dataclasses
import gzip
import json
import os
import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path

import make_files
import make_files_2
import numpy as np
from make_files import SHORT, Counting, likeliest_moves
from make_files_2 import TINY, Small, Talking, moves_of, names_in
from sb3_contrib import MaskablePPO

import tenpennies_env as tp
from tenpennies_env import training


class Recalling:
    """An opponent that plays by its history, in batches."""

    history = 8

    def act_batch(self, observations, masks, histories):
        picks = histories.sum(axis=(1, 2)) % masks.sum(axis=1)
        return np.array([np.flatnonzero(mask)[at] for mask, at in zip(masks, picks, strict=True)])


def environments():
    made = make_files_2.environments()
    opponents = [Recalling(), "make_files:Counting", partial(Talking), "expert"]
    made["env with a history"] = tp.env(players=2, history=8, **SHORT)
    made["solo with many"] = tp.SoloEnv(8, opponents, **SHORT)
    made["solo with one object"] = tp.SoloEnv(3, Counting(), **SHORT)
    made["batch with a history"] = tp.BatchEnv(2, players=2, history=8, **SHORT)
    for name in list(made)[-4:]:
        made[name].reset(seed=3)
    made["vec with many"] = training.TableVecEnv(3, 4, opponents, seed=3, **SHORT)
    made["vec with many"].reset()
    return made


def main(folder):
    with tempfile.TemporaryDirectory() as run:
        model = training.train(training.Settings(steps=512, **TINY), run)
    os.chdir(folder)
    make_files.SMALL_MODEL = Path("../1/run")  # the pickles keep this name
    model.save("trained.zip")
    small = {"n_steps": 32, "batch_size": 32, "policy_kwargs": {"net_arch": [2]}, "seed": 0}
    stock = MaskablePPO("MlpPolicy", tp.SoloEnv(2, **SHORT), **small).learn(32)
    stock.save("stock.zip")

    things = environments()
    for thing in things.values():
        make_files.play_on(thing, 25)
    agents = {name: tp.load_agent(name, seed=1) for name in ("random", "expert", "search:8")}
    agents |= {
        "grandmaster": tp.GrandmasterAgent(1, 100),
        "network": tp.load_agent(make_files.SMALL_MODEL, seed=1),
        "torch": training.TorchAgent(model.policy.network, seed=1),
        "own": training.TorchAgent(Small(), seed=1),
        "sb3": tp.SB3Agent(stock, seed=1),
    }
    how = {"games": 3, "on_illegal": "random", "players": 3, **SHORT}
    results = {
        "evaluation": tp.evaluate(Counting, ["random", "greedy"], **how),
        "comparison": tp.compare("expert", "random", **how),
        "tournament": tp.tournament(["random"], **how),
        "diagnosis": tp.diagnose("random", "greedy", reference="expert", **how),
        "scorecard": tp.scorecard(["greedy", "random"], games=2),
    }
    record = tp.load_record("unasked.json")
    others = {
        "view": things["solo with views"].view(),
        "record": record,
        "review": tp.review(dataclasses.replace(record, moves=record.moves[:6]), progress=False),
        "failure": tp.AgentError("bot", "raised", 0, things["game"].position()),
        "settings": training.Settings(init="novice", steps=512, entropy=0.02),
        "with features": tp.with_features(tp.SoloEnv(2, history=8, **SHORT)),
    }
    everything = {"environments": things, "agents": agents, "results": results, **others}
    Path("objects.pickle.gz").write_bytes(gzip.compress(pickle.dumps(everything)))

    public = [getattr(home, name) for home in (tp, training) for name in home.__all__]
    named = [everything, [each for each in public if callable(each)], model.policy_kwargs]
    expected = {
        "trained": likeliest_moves(model),
        "stock": likeliest_moves(stock),
        "names": sorted(names_in(pickle.dumps(named, protocol=3))),
        "public": [*tp.__all__, *training.__all__],
        "view": things["watched"].view("player_0").to_dict(),
        "review": str(others["review"]),
        "environments": {name: make_files.play_on(thing) for name, thing in things.items()},
        "agents": {name: moves_of(agent) for name, agent in agents.items()},
        "results": {name: result.to_dict() for name, result in results.items()},
    }
    lines = ",\n".join(f" {json.dumps(key)}: {json.dumps(part)}" for key, part in expected.items())
    Path("expected.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    # Through the import, so that the pickles name this module and not `__main__`.
    import make_files_3

    make_files_3.main(Path(sys.argv[1]).absolute())
