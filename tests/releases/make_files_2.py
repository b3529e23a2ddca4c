"""Stores what release 2 makes beyond release 1: `python make_files_2.py FOLDER`.

As with `make_files.py`, run it once, with that release installed.
"""

import dataclasses
import gzip
import json
import os
import pickle
import pickletools
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import make_files
import torch
from make_files import SHORT, Counting, likeliest_moves, play_on

import tenpennies_env as tp
from tenpennies_env import training

SIZES = {"tables": 4, "rollout": 256, "batch": 64, "rounds": (1,)}
TINY = SIZES | {"rank_width": 4, "table_width": 4}
CONTINUED = SIZES | {"init": "first", "opponents": ("self", "past"), "past_every": 256}


class Talking:
    """An opponent that plays by all that it has seen."""

    def choose(self, view):
        return view.moves[(len(view.events) + int(view.array(8).sum())) % len(view.moves)]


class Small(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.by_rank, self.by_table = torch.nn.Linear(32, 8), torch.nn.Linear(96, 3)

    def forward(self, ranks, table):
        whole = self.by_table(table)
        return torch.cat([whole[:, :2], self.by_rank(ranks).flatten(1)], dim=1), whole[:, 2]


def wrapped():
    """Its weights have a prefix in their names."""
    return torch.nn.DataParallel(Small())


def environments():
    made = make_files.environments()
    made["floats"] = tp.env(players=2, observation_dtype="float32", reward="score", **SHORT)
    made["solo with views"] = tp.SoloEnv(3, [Talking, Counting], render_mode="ansi", **SHORT)
    for name in ("floats", "solo with views"):
        made[name].reset(seed=2)
    made["vec with views"] = training.TableVecEnv(2, 3, [Talking(), Counting], seed=2, **SHORT)
    made["vec with views"].reset()
    made["worlds"] = tp.sample_worlds(made["game"].observe(), 3, seed=0)
    return made


def moves_of(agent):
    """In a game of its own."""
    game, moves = tp.Game(tp.Options(2, rounds=(5,)), seed=3), []
    while len(moves) < 40 and not game.over:
        moves.append(int(agent.act(game.observe())))
        game.step(moves[-1])
    return moves


def store_runs(folder):
    """Returns the model of the first."""
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        model = training.train(training.Settings(steps=512, **TINY), "first")
        training.train(training.Settings(steps=512, **CONTINUED), "continued")
        own = partial(wrapped)
        training.train(training.Settings(steps=512, **SIZES), "wrapped", network=own)
        for run in ("continued", "wrapped"):
            saved = json.loads(Path(run, "run.json").read_text())
            assert not saved["agents"], "these would hold this machine's paths"
            left_out = shutil.ignore_patterns("tensorboard", ".lock", "*.png")
            shutil.copytree(run, folder / run, ignore=left_out, dirs_exist_ok=True)
        os.chdir(folder)
    return model


def names_in(pickled):
    """Each class or function of the package that a pickle names."""
    found = (name for kind, name, _ in pickletools.genops(pickled) if kind.name == "GLOBAL")
    return {name for name in found if name.startswith("tenpennies_env")}


def main(folder):
    model = store_runs(folder)
    make_files.SMALL_MODEL = Path("../1/run")  # the pickles keep this name
    model.save(folder / "trained.zip")
    things, expected = environments(), {"trained": likeliest_moves(model)}
    for thing in things.values():
        play_on(thing, 25)
    agents = {
        name: tp.load_agent(name, seed=1) for name in ("random", "greedy", "expert", "search:8")
    } | {
        "network": tp.load_agent(make_files.SMALL_MODEL, seed=1),
        "torch": training.TorchAgent(model.policy.network, seed=1),
        "own": tp.load_agent(folder / "wrapped", seed=1, network=wrapped),
        "sb3": tp.SB3Agent(model, seed=1),
    }
    how = {"games": 3, "on_illegal": "random", "players": 3, **SHORT}
    results = {
        "evaluation": tp.evaluate(Counting, ["random", "greedy"], **how),
        "comparison": tp.compare("expert", "random", **how),
        "tournament": tp.tournament(["random"], **how),
        "diagnosis": tp.diagnose("random", "greedy", reference="expert", **how),
        "scorecard": tp.scorecard("greedy", games=2),
    }
    view = things["solo with views"].view()
    others = {
        "view": view,
        "features": tp.features(view.obs["observation"][None], view.obs["action_mask"][None]),
        "step": tp.BatchEnv(2, seed=0).reset(),
        "settings": training.Settings(init="novice", steps=512),
        "with features": tp.with_features(tp.SoloEnv(2, **SHORT)),
    }
    everything = {"environments": things, "agents": agents, "results": results, **others}
    (folder / "objects.pickle.gz").write_bytes(gzip.compress(pickle.dumps(everything)))

    public = [getattr(home, name) for home in (tp, training) for name in home.__all__]
    named = [everything, [each for each in public if callable(each)], model.policy_kwargs]
    expected |= {
        "names": sorted(names_in(pickle.dumps(named, protocol=3))),
        "public": [*tp.__all__, *training.__all__],
        "view": things["watched"].view("player_0").to_dict(),
        "environments": {name: play_on(thing) for name, thing in things.items()},
        "agents": {name: moves_of(agent) for name, agent in agents.items()},
        "results": {name: result.to_dict() for name, result in results.items()},
        "recipes": {
            path.stem: dataclasses.asdict(training.load_recipe(path.stem))
            for path in sorted(Path(training.__file__).parent.glob("*.toml"))
        },
    }
    lines = ",\n".join(f" {json.dumps(key)}: {json.dumps(part)}" for key, part in expected.items())
    (folder / "expected.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    # Through the import, so that the pickles name this module and not `__main__`.
    import make_files_2

    make_files_2.main(Path(sys.argv[1]).absolute())
