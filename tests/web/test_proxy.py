"""The table behind a proxy of the test's own, on the loopback."""

import http.client
import http.server
import threading

import pytest
from playwright.sync_api import expect
from web_pages import button

from tenpennies_env.web.guards import Gate

PREFIX = "/user/me/proxy/8710"
START = {"against": ["greedy"], "options": {}}


class Proxy(http.server.BaseHTTPRequestHandler):
    """It keeps the browser's Host, as a notebook's proxy does."""

    def do_GET(self):
        if not self.path.startswith(PREFIX):
            return self.send_error(404)
        path = self.path.removeprefix(PREFIX) if self.server.strips else self.path
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        connection = http.client.HTTPConnection("127.0.0.1", self.server.behind)
        connection.request(self.command, path, body or None, dict(self.headers))
        answer = connection.getresponse()
        self.send_response_only(answer.status)
        for header in answer.getheaders():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(answer.read())
        return connection.close()

    def do_POST(self):
        self.do_GET()


@pytest.mark.parametrize("strips", [True, False])
def test_a_game_is_dealt_and_played_under_a_prefix_with_a_token(serve, page, strips):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        # The browser takes any name under localhost for the loopback.
        gate = Gate(url=f"http://hub.localhost:{proxy.server_port}{PREFIX}")
        proxy.behind, proxy.strips = serve(gate=gate).port, strips
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        address = gate.address(0)
        assert page.goto(address.partition("?")[0]).status == 403
        page.goto(address)
        button(page, "Deal").click()
        button(page, "Buy").click()
        expect(page.locator("#own")).to_contain_text("14 cards")
        page.get_by_role("link", name="Games").click()
        expect(page.get_by_role("link", name="Continue game")).to_be_visible()
        assert page.url == address.partition("?")[0]
        page.close()
        proxy.shutdown()


def test_behind_https_it_takes_only_the_named_host_its_origin_and_its_token(serve):
    gate = Gate(url="https://Hub.example:443/table")
    served, path = serve(gate=gate), f"/table/api/games?token={gate.token}"
    named = {"Host": "hub.example", "Origin": "https://hub.example"}
    for wrong in ({"Host": "other.example"}, {"Origin": "https://other.example"}):
        assert served.request(path, START, **named | wrong)[0] == 403
    for wrong in ("", "?token=", "?token=%C3%A9", f"?token={gate.token[:-1]}"):
        assert served.request(f"/table/api/games{wrong}", START, **named)[0] == 403
    assert served.request("/api/lobby")[0] == 403
    assert not served.folder.exists()
    assert served.request(path, START, **named)[0] == 200
    assert served.request(path, START, Origin=named["Origin"])[0] == 200
    assert served.request("/table", Host="hub.example")[0] == 403
    assert served.request(f"/table?token={gate.token}", Host="hub.example")[0] == 307


def test_only_the_loopback_goes_without_a_token():
    assert Gate().token is Gate("localhost", "http://localhost:8888/proxy/8710/").token is None
    assert Gate("0.0.0.0").token != Gate("0.0.0.0").token
    assert "?token=" in Gate("192.0.2.1").address(8710)
    with pytest.raises(ValueError, match="whole address"):
        Gate(url="hub.example/table")
