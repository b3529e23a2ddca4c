"""A folder of records as shuffled batches."""

import dataclasses
import os
import shutil
import subprocess
import sys
import tracemalloc
from collections import Counter

import numpy as np
import pytest

import tenpennies_env as tp


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    tp.evaluate("expert", "greedy", games=20, records=folder, rounds=(1, 3), reshuffles=1)
    return folder


def whole(batches):
    batches = list(batches)
    return {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]}


def as_bag(rows):
    return Counter(
        b"".join(part.tobytes() for part in row) for row in zip(*rows.values(), strict=True)
    )


def test_in_order_it_has_each_records_arrays(folder):
    dataset = tp.Dataset(folder, 100, shuffle=False, reward="score", buffer=500)
    rows = whole(dataset)
    for game, path in enumerate(dataset.files):
        record, own = tp.load_record(path), rows["games"] == game
        for key, expected in record.arrays("score").items():
            assert np.array_equal(rows[key][own], expected)
        assert set(rows["deals"][own]) == {game // 2}
        assert rows["rounds"][own][[0, -1]].tolist() == [1, 3]


@pytest.mark.parametrize("skip_forced", [False, True])
def test_each_seats_rewards_add_up_to_its_returns_and_it_ends_once(folder, skip_forced):
    rows = whole(tp.Dataset(folder, shuffle=False, reward="score", skip_forced=skip_forced))
    assert rows["masks"].sum(axis=1).min() == 1 + skip_forced
    for game in range(20):
        for seat in range(2):
            own = (rows["games"] == game) & (rows["seats"] == seat)
            assert rows["rewards"][own][::-1].cumsum()[::-1] == pytest.approx(rows["returns"][own])
            assert np.flatnonzero(rows["dones"][own]).tolist() == [own.sum() - 1]


def test_each_pass_has_every_move_once_in_a_new_order_that_a_seed_repeats(folder):
    dataset = tp.Dataset(folder, 64, buffer=500, seed=1)
    batches = list(dataset)
    assert {len(batch["actions"]) for batch in batches[:-1]} == {64}
    assert len(set(batches[0]["games"])) > 2
    first, second = whole(batches), whole(dataset)
    assert as_bag(first) == as_bag(second) == as_bag(whole(tp.Dataset(folder, shuffle=False)))
    assert not np.array_equal(first["games"], second["games"])
    assert np.array_equal(
        first["games"], whole(tp.Dataset(folder, 64, buffer=500, seed=1))["games"]
    )


def test_one_agents_moves_can_be_picked(folder):
    rows = whole(tp.Dataset(folder, agent="greedy"))
    played = tp.load_agent("greedy").act_batch(rows["observations"], rows["masks"])
    assert np.array_equal(played, rows["actions"])
    with pytest.raises(ValueError, match="'expert', 'greedy'"):
        tp.Dataset(folder, agent="champion")


def test_a_split_keeps_a_deal_together_across_folders(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "first")
    tp.evaluate("random", "greedy", games=20, records=tmp_path / "second", rounds=(1,))
    (tmp_path / "._notes.json").write_text("left by another system")
    dataset = tp.Dataset(tmp_path)
    rest, held_out = dataset.split(0.2)
    seeds = [
        {tp.load_record(dataset.files[g]).seed for g in part.games} for part in (rest, held_out)
    ]
    assert sorted(rest.games + held_out.games) == list(range(40))
    assert 4 <= len(held_out.games) <= 16
    assert not seeds[0] & seeds[1]
    assert set(whole(held_out)["games"]) == set(held_out.games)
    assert dataset.split(0.2)[1].games == held_out.games != dataset.split(0.2, seed=1)[1].games


@pytest.mark.skipif(os.name == "nt", reason="a link needs special rights here")
def test_a_deal_keeps_its_side_when_games_are_added_through_a_link(folder, tmp_path):
    def held_out(where):
        dataset = tp.Dataset(where)
        return {tp.load_record(dataset.files[game]).seed for game in dataset.split(0.5)[1].games}

    (tmp_path / "old").symlink_to(folder)
    (tmp_path / "round").symlink_to(tmp_path)
    tp.evaluate("random", "greedy", games=20, seed=1, records=tmp_path / "new", rounds=(1,))
    assert len(tp.Dataset(tmp_path).files) == 20 + len(tp.Dataset(folder).files)
    assert held_out(tmp_path) == held_out(folder) | held_out(tmp_path / "new")


def test_memory_does_not_grow_with_the_folder(folder, tmp_path):
    for copy in range(8):
        shutil.copytree(folder, tmp_path / str(copy))
    dataset = tp.Dataset(tmp_path, 64, buffer=500)
    tracemalloc.start()
    streamed = sum(batch["observations"].nbytes for batch in dataset)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < streamed / 4


@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*fork")
@pytest.mark.parametrize(("ours", "theirs", "workers"), [(64, None, 2), (None, 64, 0)])
def test_torchs_loader_gets_every_move_once(folder, ours, theirs, workers):
    from torch.utils.data import DataLoader

    loader = DataLoader(tp.Dataset(folder, ours), batch_size=theirs, num_workers=workers)
    first, second = whole(loader), whole(loader)
    assert as_bag(first) == as_bag(whole(tp.Dataset(folder)))
    assert not np.array_equal(first["games"], second["games"])


def test_it_needs_no_torch(folder):
    code = "import sys; sys.modules['torch'] = None; import tenpennies_env as tp\n"
    code += "sys.exit(len(next(iter(tp.Dataset(sys.argv[1], 7)))['actions']))"
    assert subprocess.run([sys.executable, "-c", code, folder], check=False).returncode == 7


def test_unfinished_and_empty_records_have_no_end(tmp_path):
    tp.Record(tp.Options(2), 7, ["buy", "discard QS"]).save(tmp_path / "a.json")
    tp.Record(tp.Options(3), 7).save(tmp_path / "b.json")
    rows = whole(tp.Dataset(tmp_path))
    assert (rows["dones"].tolist(), rows["rewards"].tolist()) == ([False] * 2, [0] * 2)
    with pytest.raises(ValueError, match="one deal"):
        tp.Dataset(tmp_path).split()


def test_bad_input_is_named(folder, tmp_path):
    with pytest.raises(FileNotFoundError, match="no folder"):
        tp.Dataset(tmp_path / "absent")
    with pytest.raises(ValueError, match="holds no records"):
        tp.Dataset(tmp_path)
    (tmp_path / "result.json").write_text('{"kind": "evaluation"}')
    with pytest.raises(ValueError, match=r"bad record .*result\.json"):
        tp.Dataset(tmp_path)
    for name, value in [("batch_size", 0), ("reward", "points"), ("buffer", -1), ("seed", -1)]:
        with pytest.raises(ValueError, match=name):
            tp.Dataset(folder, **{name: value})
    with pytest.raises(ValueError, match="share"):
        tp.Dataset(folder).split(10)


@pytest.mark.parametrize(("side", "first", "second"), [(0, 0.1, 0.1), (0, 0.5, 0.2), (1, 0.5, 0.5)])
def test_a_second_split_gives_its_share(side, first, second, tmp_path):
    for seed in range(600):
        (tmp_path / f"{seed}.json").write_text(
            f'{{"format": 1, "options": {{}}, "seed": {seed}, "moves": []}}'
        )
    whole = tp.Dataset(tmp_path).split(first)[side]
    assert len(whole.split(second)[1].games) / len(whole.games) == pytest.approx(second, rel=0.35)


def test_the_tables_passes_are_not_the_persons_moves(folder, tmp_path):
    record = tp.load_record(folder / "deal-0-seat-0.json")
    own = np.flatnonzero(record.arrays()["seats"] == 0)
    unasked = [int(at) for at in own if record.moves[at] == tp.action_id("pass")][1:]
    dataclasses.replace(record, unasked=unasked).save(tmp_path / "game.json")
    rows = whole(tp.Dataset(tmp_path, agent="expert", shuffle=False))
    assert unasked
    assert rows["actions"].tolist() == [record.moves[at] for at in own if at not in unasked]
    assert rows["rewards"].sum() == rows["returns"][0]
