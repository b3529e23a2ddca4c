"""A server on a free port of this machine, and a real browser if there is one."""

import contextlib
import http.client
import json
import os
import shutil
import threading
import time

import pytest
from web_pages import sit, staged, wait_until_asked

import tenpennies_env as tp
from tenpennies_env.agents.by_name.resolver import resolve
from tenpennies_env.evaluation import move_costs
from tenpennies_env.web.guards import Gate
from tenpennies_env.web.lobby import Lobby
from tenpennies_env.web.server import listen, web_server

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
NO_GPU = "--disable-gpu"  # or else a machine without one emulates it


class Served:
    """Seats `agents` by their names, beside the built-in ones."""

    def __init__(self, folder, agents=None, seed=7, url=None):
        self.url, self.loaded = url, []
        self.folder, self.agents, self.seed, self.port = folder, agents or {}, seed, 0
        self.start()

    def start(self):
        def load(name):
            self.loaded.append(name)
            return resolve(self.agents.get(name, name))

        against, options = list(self.agents) or ["greedy"], tp.Options(max(1, len(self.agents)) + 1)
        self.lobby, listener = (
            Lobby(self.folder, against, options, load, self.seed),
            listen(self.port),
        )
        self.gate = Gate("the-secret-of-this-folder", url=self.url)
        self.port, self.server = listener.getsockname()[1], web_server(self.lobby, self.gate)
        self.address = f"http://127.0.0.1:{self.port}"
        self.thread = threading.Thread(target=self.server.run, args=([listener],), daemon=True)
        self.thread.start()
        self.cookie = ""
        self.request(f"/?token={self.gate.token}")

    def stop(self):
        self.server.should_exit = True
        self.thread.join()

    def request(self, path, body=None, **headers):
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content_Type": "application/json"} | headers
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers.setdefault("Cookie", self.cookie)
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            self.cookie = self.cookie or response.getheader("Set-Cookie").partition(";")[0]
            return response.status, response.read().decode()

    def api(self, path, body=None, status=200):
        code, text = self.request(f"/api/{path}", body)
        assert code == status, text
        return json.loads(text)

    def deal(self, against=("greedy",), **options):
        """Its file is renamed to game.json, game-2.json and so on."""
        name = self.api("games", {"against": list(against), "options": options})["name"]
        count = len(list(self.folder.glob("*.json")))
        short = "game" if count == 1 else f"game-{count}"
        (self.folder / f"{name}.json").rename(self.folder / f"{short}.json")
        return short

    def save(self, record):
        self.folder.mkdir(exist_ok=True)
        record.save(self.folder / "game.json")
        return self

    def settled(self, name):
        """The state once the agents have moved, or failed."""
        while True:
            state = self.api(f"games/{name}")
            if state["decision"] or state["problem"] or state["isOver"]:
                return state
            time.sleep(0.002)

    def record(self, name="game"):
        return tp.load_record(self.folder / f"{name}.json")


@pytest.fixture(autouse=True)
def with_a_key_of_its_own(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(autouse=True)
def with_rough_costs(monkeypatch):
    """A page shows any costs alike. test_move_costs.py checks them, at their full precision."""
    monkeypatch.setattr(move_costs, "_WORLDS", (8, 16, 32))


@pytest.fixture
def serve(tmp_path):
    started = []

    def serve(*arguments, **named):
        started.append(Served(tmp_path / "games", *arguments, **named))
        return started[-1]

    yield serve
    for served in started:
        served.stop()


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("TENPENNIES_BROWSER") or next(
        filter(None, map(shutil.which, BROWSERS)), None
    )
    if path is None:
        pytest.skip("no browser: install Chromium, or name one in TENPENNIES_BROWSER")
    from playwright.sync_api import expect, sync_playwright

    # A first use compiles.
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        if "firefox" in path:  # a stock one, through WebDriver BiDi
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)
        else:
            yield playwright.chromium.launch(executable_path=path, args=[*OFFLINE, NO_GPU])


@pytest.fixture
def page(browser, request):
    """A tab that fails its test on a script's error, or on a breach of the page's policy."""
    named = {"reduced_motion": "reduce", **getattr(request, "param", {})}
    context, errors = browser.new_context(**named), []
    context.set_default_timeout(120_000)
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
    yield context.new_page()
    context.close()
    assert errors == []


@pytest.fixture
def table(serve, page):
    """Opens the table at a position, as `staged` takes it."""

    def table(*position, **changes):
        served = serve().save(staged(*position, **changes))
        sit(page, served)
        wait_until_asked(page, served)
        return served

    return table
