"""The table behind a proxy of the test's own, on the loopback."""

import contextlib
import http.client
import http.server
import os
import shutil
import ssl
import stat
import subprocess
import threading

import pytest
from playwright.sync_api import expect
from web_pages import button

from tenpennies_env.web.guards import Gate, cookie_for

PREFIX = "/user/me/proxy/8710"
START = {"against": ["greedy"], "options": {}}


class Proxy(http.server.BaseHTTPRequestHandler):
    """It takes its prefix off."""

    def do_GET(self):
        if not self.path.startswith(PREFIX):
            return self.send_error(404)
        path = "/" + self.path.removeprefix(PREFIX).removeprefix("/")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        connection = http.client.HTTPConnection("127.0.0.1", self.server.behind)
        headers = dict(self.headers)
        if self.server.rewrites_host:
            del headers["Host"]
        connection.request(self.command, path, body or None, headers)
        answer = connection.getresponse()
        self.send_response_only(answer.status)
        for header in answer.getheaders():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(answer.read())
        return connection.close()

    def do_POST(self):
        self.do_GET()


@contextlib.contextmanager
def running_proxy(rewrites_host=False, tls=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.rewrites_host = rewrites_host
        if tls:
            proxy.socket = tls.wrap_socket(proxy.socket, True, do_handshake_on_connect=False)
        # The browser takes any name under localhost for the loopback.
        proxy.url = f"http{'s' * bool(tls)}://hub.localhost:{proxy.server_port}{PREFIX}"
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


def deal_and_buy(page):
    button(page, "Deal").click()
    button(page, "Buy").click()
    expect(page.locator("#own")).to_contain_text("14 cards")


@pytest.fixture
def tls(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("no openssl, to make a certificate with")
    flags = "req -x509 -newkey rsa:2048 -nodes -subj /CN=hub.localhost -keyout key -out cert"
    subprocess.run(["openssl", *flags.split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    return context


@pytest.mark.parametrize("page", [{"ignore_https_errors": True}], indirect=True)
def test_behind_https_the_token_lets_a_browser_in_with_or_without_the_last_slash(serve, page, tls):
    with running_proxy(tls=tls) as proxy:
        served = serve(url=proxy.url)
        proxy.behind = served.port
        assert page.goto(proxy.url).status == 403
        expect(page.get_by_role("paragraph")).to_contain_text("Open the address that the server")
        page.goto(f"{proxy.url}?token={served.gate.token}")
        deal_and_buy(page)
        (cookie,) = page.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, PREFIX)
        page.goto(proxy.url)
        expect(page.get_by_role("link", name="Continue")).to_be_visible()
        assert page.url == f"{proxy.url}/"
        page.close()


def test_a_proxy_that_rewrites_the_host_needs_no_url_and_no_page_is_blank(serve, page):
    with running_proxy(rewrites_host=True) as proxy:
        served = serve()
        proxy.behind = served.port
        page.goto(f"{proxy.url}/?token={served.gate.token}")
        deal_and_buy(page)
        page.goto(proxy.url)
        expect(page.get_by_text("end the address with a slash")).to_be_visible()
        page.close()


def test_it_takes_only_the_named_host_its_origin_and_its_token(serve):
    served = serve(url="https://Hub.example:443/table")
    token = served.gate.token
    path = f"/table/api/games?token={token}"
    named = {"Host": "hub.example", "Origin": "https://hub.example", "Cookie": ""}
    for wrong in ({"Host": "other.example"}, {"Origin": "https://other.example"}):
        assert served.request(path, START, **named | wrong)[0] == 403
    for wrong in ("", "?token=", "?token=%C3%A9", f"?token={token[:-1]}"):
        assert served.request(f"/table/api/games{wrong}", START, **named)[0] == 403
    assert not served.folder.exists()
    assert served.request(path, START, **named)[0] == 200
    assert served.request(path, START, Origin=named["Origin"])[0] == 200
    # This proxy passes its prefix on.
    for start in ("/table", "/table/"):
        assert '<base href="/table/">' in served.request(start, Host="hub.example")[1]


def test_a_token_is_new_at_each_start_and_a_cookie_is_kept_for_one_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    cookie = cookie_for(tmp_path / "games")
    assert cookie == cookie_for(tmp_path / "games") != cookie_for(tmp_path / "other")
    (key,) = (tmp_path / "state").iterdir()
    assert os.name == "nt" or stat.S_IMODE(key.stat().st_mode) == 0o600
    assert Gate(cookie).address(8710) != Gate(cookie).address(8710)
    monkeypatch.setenv("XDG_STATE_HOME", str(key))  # where nothing can be kept
    assert cookie_for(tmp_path / "games") != cookie_for(tmp_path / "games")
