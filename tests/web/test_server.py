"""The server, as its pages and strangers' pages meet it."""

import asyncio
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from played_games import played

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.records.game_record import GameRecord
from tenpennies_env.web import lobby
from tenpennies_env.web.server import listen

CARD = re.compile(r'"([2-9TJQKA][CDHS])"')


def play_a_move(served, name="game"):
    state = served.settled(name)
    move = tp.action_name(tp.load_agent("greedy").act(served.record(name).game().observe()))
    return served.api(f"games/{name}/moves", {"after": state["moves"], "move": move})


def test_no_hidden_card_and_no_seed_leaves_the_server(serve):
    served, sent = serve(seed=None), []
    name = served.deal(rounds=[1], reshuffles=0)
    since = served.settled(name)["moves"]
    while not served.settled(name)["isOver"]:
        paths = ["lobby", f"games/{name}?since={since}", f"games/{name}/hint"]
        sent += [json.dumps(served.api(path)) for path in paths]
        sent.append(json.dumps(served.api("saved", {"name": name})))
        record = served.record()
        seen = {card for event in record.view(0).events for card in event.cards + event.drawn}
        assert set(record.view(0).hand) - {"JK"} <= set(
            CARD.findall(json.dumps(served.settled(name)))
        )
        # A set's open places name cards too, but follow from the set.
        assert set(CARD.findall(re.sub(r'"takes": \[.*?\]', "", "".join(sent)))) <= seen
        assert served.request(f"/review/{name}")[0] == 403
        since = len(record.moves)
        sent.append(json.dumps(play_a_move(served)))
    assert record.seed > 2**32
    assert str(record.seed) not in "".join(sent)
    assert served.request(f"/review/{name}")[0] == 200


def test_a_move_that_is_sent_many_times_is_played_once(serve):
    served = serve()
    moves = served.settled(served.deal())["moves"]
    sent = {"after": moves, "move": "buy"}
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda _: served.request("/api/games/game/moves", sent)[0], range(6))
        assert sorted(answers) == [200, *[409] * 5]
    assert served.settled("game")["frames"][0]["seats"][0]["pennies"] == 9


def test_a_refused_move_gets_its_rule_and_changes_nothing(serve):
    served = serve()
    moves = served.settled(served.deal())["moves"]
    for move, reason in [("discard 2C", "on offer"), ("meld 2C 4C 6S", "no runs"), (5, "text")]:
        assert (
            reason in served.api("games/game/moves", {"after": moves, "move": move}, 400)["error"]
        )
    assert len(served.record().moves) == moves


def test_a_page_gets_every_table_since_its_last_or_else_the_present(serve):
    served = serve()
    first = served.settled(served.deal())["moves"]
    for _ in range(4):
        play_a_move(served)
    now = served.settled("game")["moves"]
    state = served.api(f"games/game?since={first}")
    assert [frame["moves"] for frame in state["frames"]] == list(range(first + 1, now + 1))
    assert served.api(f"games/game?since={now}")["frames"] == []
    assert served.api(f"games/game?since={now + 1}")["isJump"]
    served.stop()
    served.start()
    again = served.api(f"games/game?since={first}")
    assert (again["isJump"], again["moves"], again["decision"]) == (True, now, state["decision"])


def test_moves_that_another_program_has_saved_are_kept(serve):
    served = serve()
    moves = served.settled(served.deal())["moves"]
    later = played(tp.Options(2), 7, until=lambda game: game.position()["round"] == 2)
    later.save(served.folder / "game.json")
    served.api("games/game/moves", {"after": moves, "move": "buy"}, 409)
    served.settled("game")
    assert served.record().moves[: len(later.moves)] == later.moves


def test_a_move_that_cannot_be_saved_is_not_played(serve, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    served = serve()
    sent = {"after": served.settled(served.deal())["moves"], "move": "buy"}
    with monkeypatch.context() as patch:
        patch.setattr(GameRecord, "save", fail)
        assert "No space" in served.api("games/game/moves", sent, 500)["error"]
    assert served.api("games/game/moves", sent)["frames"][0]["seats"][0]["pennies"] == 9


class Viewer:
    def choose(self, view):
        return view.moves[-1]


@pytest.mark.parametrize("fault", ["raises", "cheats", "exits"])
def test_a_failing_agent_is_named_without_its_cards_and_may_try_again(serve, fault, capsys):
    faults = [fault]

    class Flaky(Viewer):
        def choose(self, view):
            if not faults:
                return super().choose(view)
            if faults.pop() == "cheats":
                return f"discard {view.hand[0]}"
            raise (KeyError if fault == "raises" else SystemExit)(view.hand[0])

    served = serve({"mine": Flaky})
    problem = served.settled(served.deal(["mine"]))["problem"]
    card = served.record().view(1).hand[0]
    assert problem.startswith("mine ")
    assert "restart the server" in problem
    assert card not in problem
    assert card in capsys.readouterr().err
    served.api("games/game/retry", {})
    assert served.settled("game")["decision"]


def test_a_memory_outlasts_a_restart_and_another_agents_failure(serve):
    diaries, faults = [], []

    class Diarist(Viewer):
        def __init__(self):
            diaries.append([])
            self.diary = diaries[-1]

        def choose(self, view):
            self.diary.append(len(view.events))
            return view.moves[0 if "buy" in view.moves else -1]

    class Flaky(Viewer):
        def choose(self, view):
            if faults:
                raise faults.pop()
            return super().choose(view)

    def assert_nothing_is_forgotten():
        for _ in range(4):
            play_a_move(served)
        served.settled("game")
        assert len(diaries[-1]) == served.record().arrays()["seats"].tolist().count(1)

    served = serve({"diarist": Diarist, "flaky": Flaky})
    served.deal(["diarist", "flaky"])
    assert_nothing_is_forgotten()
    faults.append(KeyError())
    while not served.settled("game")["problem"]:
        play_a_move(served)
    served.api("games/game/retry", {})
    assert_nothing_is_forgotten()
    assert served.loaded == ["diarist", "flaky", "flaky"]
    served.stop()
    served.start()
    assert_nothing_is_forgotten()


def test_the_built_in_agents_are_meant_in_any_folder(serve, in_a_scratch_folder):
    for name in ("greedy", "legend"):
        Path(name, "seed-0").mkdir(parents=True)
    served = serve()
    assert served.settled(served.deal())["decision"]
    assert (
        "does not seat"
        in served.api("games", {"against": ["./greedy"], "options": {}}, 400)["error"]
    )


def test_a_review_opens_without_an_opponent_whose_folder_has_moved(serve, tmp_path):
    name = str(tmp_path / "moved")
    served = serve({name: name}).save(played(tp.Options(2, rounds=[1]), names=["you", name]))
    status, page = served.request("/review/game")
    assert status == 200
    assert "cannot load it" in page


def test_a_games_name_is_not_used_again(serve):
    served, start = serve(), {"against": ["greedy"], "options": {}}
    first = served.api("games", start)["name"]
    (served.folder / f"{first}.json").rename(served.folder / "kept.json")
    assert served.api("lobby")["games"] == ["kept"]
    assert served.api("games", start)["name"] != first
    assert "moved or renamed" in served.api(f"games/{first}", status=404)["error"]


def test_an_agent_is_asked_in_the_thread_that_made_it_and_the_one_that_fails_is_blamed(serve):
    class Keeper(Viewer):
        def __init__(self):
            self.notes = sqlite3.connect(":memory:")

        def choose(self, view):
            self.notes.execute("select 1")
            return view.moves[0 if "buy" in view.moves else -1]

    class Cancelled(Viewer):
        def reset(self, seed):
            raise asyncio.CancelledError

    served = serve({"keeper": Keeper, "cancelled": Cancelled})
    served.deal(["keeper/"], players=2)
    for _ in range(8):
        play_a_move(served)
    assert served.settled("game")["problem"] is None
    assert served.record().names == ("you", "keeper")
    for against in (["keeper", "cancelled"], ["cancelled", "keeper"]):
        name = served.deal(against)
        while not (problem := served.settled(name)["problem"]):
            play_a_move(served, name)
        assert problem.startswith("cancelled raised")


def test_a_slow_agent_holds_up_nothing_else(serve, monkeypatch):
    may_go = threading.Event()

    class Slow(Viewer):
        def choose(self, view):
            may_go.wait()
            return super().choose(view)

    served = serve({"slow": Slow})
    waiting = served.api(f"games/{served.deal(['slow'])}")
    assert (waiting["moves"], waiting["decision"]) == (0, None)
    served.api("games/game/moves", {"after": 0, "move": "buy"}, 409)
    monkeypatch.setattr(lobby, "MAX_OPEN_GAMES", 1)
    assert "limit" in served.api(f"games/{served.deal()}", status=400)["error"]
    monkeypatch.setattr(lobby, "MAX_OPEN_GAMES", 2)
    assert served.settled("game-2")["decision"]
    assert served.settled(served.deal())["decision"]
    may_go.set()
    assert served.settled("game")["decision"]


def test_only_listed_agents_sit_down_even_from_a_saved_game(serve):
    served = serve()
    for name in ["evaluation_agents:Lowest", "search:9999999", "models/novice.safetensors", 3]:
        sent = {"against": [name], "options": {}}
        assert f"does not seat {name!r}" in served.api("games", sent, 400)["error"]
    served.deal()
    tp.Record(tp.Options(2), 7, names=["you", "evaluation_agents:Lowest"]).save(
        served.folder / "game-2.json"
    )
    assert "does not seat" in served.settled("game-2")["problem"]


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        ({"against": ["greedy"], "options": {"players": 9}}, "from 2 to 8"),
        ({"against": ["greedy"], "options": {"seed": 1}}, "the options are"),
        ({"against": ["greedy"], "options": {"players": 8, "decks": 1}}, "too few"),
        ({"against": ["greedy", "expert"], "options": {}}, "2 agents for 1"),
        ({"options": {}}, "a list"),
    ],
)
def test_a_bad_start_is_refused_and_saves_nothing(serve, sent, reason):
    served = serve()
    assert reason in served.api("games", sent, 400)["error"]
    assert not served.folder.exists()


def test_other_sites_and_large_requests_are_refused(serve):
    served, start = serve(), {"against": ["greedy"], "options": {}}
    for path in ["/", "/main.js", "/api/lobby", "/review/game"]:
        assert served.request(path, Cookie="")[0] == 403
    assert served.request("/api/games", start, Cookie=served.cookie[:-1])[0] == 403
    assert served.request("/", Host="table.example")[0] == 403
    assert served.request("/", Host="localhost:9")[0] == 200
    assert served.request("/", Sec_Fetch_Site="cross-site")[0] == 200
    assert served.request("/api/lobby", Sec_Fetch_Site="same-site")[0] == 403
    for origin in ["https://table.example", "http://127.0.0.1:9", "null"]:
        assert served.request("/api/games", start, Origin=origin)[0] == 403
    assert served.request("/api/games", json.dumps(start), Content_Type="text/plain")[0] == 415
    assert served.request("/api/games", start | {"more": "x" * 20_000})[0] == 413
    assert served.request("/api/games", "[" * 9000, Content_Type="application/json")[0] == 400
    assert not served.folder.exists()
    assert served.request("/api/games", start, Origin=served.address)[0] == 200
    for path in ["/game.json", "/api/games/..%2Fgames%2Fgame", "/api/games/game-2", "/server.py"]:
        assert served.request(path)[0] == 404


def test_a_damaged_game_is_listed_as_such(serve):
    served = serve()
    served.deal()
    (served.folder / "game-2.json").write_text("{")
    games = {name: served.api("saved", {"name": name}) for name in served.api("lobby")["games"]}
    assert "not valid JSON" in games["game-2"]["problem"]
    assert games["game"]["seats"] == [["you", 0], ["greedy", 0]]


def test_the_command_opens_a_private_page_prints_its_address_and_stops_on_ctrl_c(tmp_path):
    flags = ["serve", "--port", "0", "--against", "greedy", "search:8", "--rounds", "2", "--open"]
    # This browser only says what it was given.
    named = {"BROWSER": f"{sys.executable} -c 'import sys; print(sys.argv[1], file=sys.stderr)' %s"}
    how = {"cwd": tmp_path, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-m", "tenpennies_env", *flags]
    with subprocess.Popen(command, env=os.environ | named, **how) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/\?token=\S+", server.stdout.readline())[0]
            opened = next(line for line in server.stderr if "://" in line).strip()
            (page,) = tmp_path.glob("tenpennies-games/*/*.html")
            assert opened == page.as_uri()
            assert address in page.read_text()
            assert os.name == "nt" or page.stat().st_mode & 0o077 == 0
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(address.replace("?", "api/lobby?")) as response:
                shown = json.load(response)
        finally:
            server.send_signal(signal.SIGINT)
    assert (shown["against"], shown["options"]["rounds"]) == (["greedy", "search:8"], [2])
    assert server.returncode == 0
    assert not page.exists()


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--against nobody", "unknown agent"),
        ("--against greedy expert --players 4", "2 agents for 3"),
        ("--seed -1", "seed"),
        ("--url hub/table", "--url"),
        ("--url http://[/", "--url"),
        ("--url http://[:]/", "--url"),
        ("--url http://hub:99999/", "--url"),
        ("--against strong", "Write ./strong"),
        ("--port 70000", "--port"),
        ("--port {taken}", "choose another --port"),
        ("--folder {file}/games", "needs a folder"),
    ],
)
def test_the_command_refuses_before_it_serves(flags, reason, capsys, in_a_scratch_folder):
    Path("strong/seed-0").mkdir(parents=True)
    with listen(0) as taken:
        given = flags.format(taken=taken.getsockname()[1], file=__file__).split()
        assert main(["serve", *([] if "--port" in given else ["--port", "0"]), *given]) == 2
    assert reason in capsys.readouterr().err
