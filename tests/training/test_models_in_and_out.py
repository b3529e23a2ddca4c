"""Networks come out of model files as torch modules, and go in however they were trained."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from networks import Plain, Raw, Unsaved
from scenes import decisions

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import TRAINED
from tenpennies_env.cli import main
from tenpennies_env.training import (
    RankNetwork,
    Settings,
    TorchAgent,
    load_network,
    save_model,
    train,
)

SMALL = {"tables": 16, "rollout": 512, "batch": 128, "rounds": (2,), "eval_games": 2}


def likeliest(agent):
    return agent.act_batch(*decisions(steps=20)).tolist()


def test_one_of_the_advisers_networks_never_passes_for_the_whole():
    with pytest.raises(ValueError, match="two networks") as refusal:
        load_network("Adviser")
    assert isinstance(load_network(str(refusal.value).split("'")[-2]), RankNetwork)
    with pytest.raises(ValueError, match="network= is for"):
        tp.load_agent("adviser", network=RankNetwork)
    with pytest.raises(ValueError, match="start from 'legend'"):
        train(Settings(init="adviser", rounds=[1, 2, 3, 4]), "run")
    one_round = Settings(**SMALL, init="adviser", variants=None, players=2, steps=512)
    assert train(one_round, "run").num_timesteps == 512


@pytest.mark.parametrize("name", [name for name in TRAINED if name != "adviser"])
def test_a_shipped_network_comes_out_and_goes_back_in(name):
    before = torch.get_rng_state()
    network = load_network(name)
    assert (network.training, torch.equal(before, torch.get_rng_state())) == (False, True)
    save_model(network, "again.safetensors", deterministic=True)
    meant = likeliest(tp.load_agent(name, deterministic=True))
    assert likeliest(tp.load_agent("again.safetensors")) == meant
    assert np.mean(np.equal(likeliest(TorchAgent(network, deterministic=True)), meant)) > 0.999


@pytest.mark.parametrize("kind", [Plain, Raw, RankNetwork])
def test_a_saved_file_is_an_agent_an_opponent_a_teacher_and_an_init(kind):
    save_model(network := kind(), "mine.safetensors")
    assert network.training
    loaded = load_network("mine.safetensors", network=kind)
    assert likeliest(TorchAgent(loaded, seed=0)) == likeliest(TorchAgent(network, seed=0))
    assert main(["evaluate", "mine.safetensors", "--games=2", "--rounds=2", "--allow-code"]) == 0
    uses = dict.fromkeys(["init", "opponents", "teacher"], "mine.safetensors")
    assert train(Settings(**SMALL, **uses, steps=512), "run", allow_code=True).num_timesteps == 512


def test_a_run_knows_where_its_network_is_but_no_model_names_a_folder(monkeypatch, tmp_path):
    Path("far").mkdir()
    Path("far/far_nets.py").write_text("from networks import Plain\nclass Net(Plain): pass")
    with monkeypatch.context() as patch:
        patch.syspath_prepend("far")
        kind = __import__("far_nets").Net
        save_model(kind(), first := tmp_path / "far" / "mine.safetensors")
        uses = {"init": first, "opponents": {first: 1}, "teacher": first, "snapshot_every": 1}
        train(Settings(**SMALL, **uses, steps=512), "run", network=kind)
    # The checkpoint is no model. Like `run.json`, it stays with its run.
    for file in {*Path().rglob("*.safetensors")} - {Path("run/checkpoint.safetensors")}:
        assert str(tmp_path).encode() not in file.read_bytes()
    for name in ("run", next(Path("run/snapshots").iterdir()), first):
        del sys.modules["far_nets"]
        with pytest.raises(ValueError, match="allow_code"):
            load_network(name)
        assert "far_nets" not in sys.modules
        with monkeypatch.context() as patch:
            patch.setattr(sys, "path", list(sys.path))
            assert type(load_network(name, allow_code=True)).__name__ == "Net"


def test_what_could_not_be_loaded_again_is_refused():
    broken = Plain()
    broken.by_rank.bias.data[0] = torch.nan
    for network, path, cause in [
        (Unsaved(), "unsaved.safetensors", "persistent buffer"),
        (RankNetwork(8, 8).double(), "double.safetensors", "cannot be saved"),
        (broken, "nan.safetensors", "NaN"),
        (Plain, "class.safetensors", "torch.nn.Module"),
        (torch.nn.Linear(2, 2), "other.safetensors", "is called as forward"),
        (Plain(), "model.zip", "end it in .safetensors"),
    ]:
        with pytest.raises((TypeError, ValueError), match=cause):
            save_model(network, path)
        assert not Path(path).exists()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("way", ["export", "script", "trace", "onnx"])
def test_the_master_exports_with_a_free_batch_size(way):
    network, seen = load_network("master"), tp.features(*decisions(steps=3))
    inputs = torch.from_numpy(seen.ranks), torch.from_numpy(seen.table)
    example, free = tuple(part[:2] for part in inputs), [{0: torch.export.Dim("rows")}] * 2
    if way == "onnx":
        runtime = pytest.importorskip("onnxruntime")
        torch.onnx.export(
            network, example, "m.onnx", dynamo=True, dynamic_shapes=free, verbose=False
        )
        session = runtime.InferenceSession("m.onnx")

        def exported(ranks, table):
            return session.run(None, {"ranks": ranks.numpy(), "table": table.numpy()})
    elif way == "export":
        exported = torch.export.export(network, example, dynamic_shapes=free).module()
    else:
        (torch.jit.script(network) if way == "script" else torch.jit.trace(network, example)).save(
            "m.pt"
        )
        exported = torch.jit.load("m.pt")
    for rows in (1, 17):
        with torch.no_grad():
            some = [part[:rows] for part in inputs]
            for found, meant in zip(exported(*some), network(*some), strict=True):
                np.testing.assert_allclose(found, meant, atol=1e-3)
