"""The browser table's routes. They are private: only the package's own pages call them."""

import socket
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Route

from tenpennies_env.agents.by_name.names import ADVISER, PERSON
from tenpennies_env.agents.protocol import own_attribute
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.exceptions import RefusalError
from tenpennies_env.render.faces import cards_css
from tenpennies_env.text.rules import rules_sections
from tenpennies_env.web.decision_json import hint_json
from tenpennies_env.web.guards import LOOPBACK, Gate, json_body, json_response, refusal
from tenpennies_env.web.hosted_game import HostedGame, StaleError
from tenpennies_env.web.lobby import Lobby
from tenpennies_env.web.review import review_page
from tenpennies_env.web.table_json import Json

_STATIC = Path(__file__).parent / "static"
# The system's own table of types is wrong for scripts on some machines.
_TYPES = {".css": "text/css", ".js": "text/javascript"}
_STATUSES = {StaleError: 409, FileNotFoundError: 404, OSError: 500, ValueError: 400, TypeError: 400}


def listen(port: int, host: str = LOOPBACK) -> socket.socket:
    """Port 0 takes any that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, whole_number("--port", port, 0, 65535)), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        advice = "choose another --port" + " or --host" * (host != LOOPBACK)
        raise OSError(f"port {port} of {host} cannot be used ({reason}): {advice}") from None


def web_server(lobby: Lobby, gate: Gate) -> uvicorn.Server:
    handlers = dict.fromkeys([HTTPException, *_STATUSES], _refusal)
    guard = Middleware(BaseHTTPMiddleware, dispatch=gate)
    routes = _routes(lobby, gate.prefix)
    app = Starlette(routes=routes, middleware=[guard], exception_handlers=handlers)
    quiet = uvicorn.Config(app, log_level="warning", lifespan="off", timeout_graceful_shutdown=2)
    return uvicorn.Server(quiet)


def _routes(lobby: Lobby, prefix: str) -> list[BaseRoute]:
    def game(request: Request) -> HostedGame:
        return lobby.game(request.path_params["name"])

    def start(_: Request, sent: Json) -> Json:
        return {"name": lobby.start(sent.get("options"), sent.get("against"))}

    def state(request: Request, _: Json) -> Json:
        since = request.query_params.get("since", "")
        return game(request).state(int(since) if since.isdecimal() else None)

    def move(request: Request, sent: Json) -> Json:
        hosted, after = game(request), whole_number("after", sent.get("after"), 0)
        moves = sent.get("move", "")
        hosted.move(
            after, moves if isinstance(moves, list) else [moves], sent.get("isUnasked") is True
        )
        return hosted.state(after)

    def plan(request: Request, sent: Json) -> Json:
        after = whole_number("after", sent.get("after"), 0)
        return game(request).plan(after, sent.get("cards"), sent.get("melds") is True)

    def saved(_: Request, sent: Json) -> Json:
        return lobby.summary(str(sent.get("name")))

    def retry(request: Request, _: Json) -> Json:
        game(request).retry()
        return {}

    def rules(_: Request, sent: Json) -> Json:
        return {"sections": list(rules_sections(lobby.options_from(sent)).items())}

    def finished(request: Request) -> HostedGame:
        if not (hosted := game(request)).view.over:
            raise HTTPException(403, "a review shows every hand, so it waits for the game's end")
        return hosted

    def advance_review(request: Request, _: Json) -> Json:
        return {"done": finished(request).review().advance()}

    def review(request: Request) -> Response:
        hosted, agents, missing = finished(request), [], []
        for name in dict.fromkeys(hosted.record.names):
            if name not in (PERSON, ADVISER):
                try:
                    agents.append(lobby.opponent(name))
                except (OSError, RefusalError):
                    missing.append(name)
        # Asking the others for every move again might take as long as the game did.
        policies = [each for each in agents if own_attribute(each.agent, "probabilities")]
        page = review_page(hosted.review(), [ADVISER, *policies], missing, is_served=True)
        # The page has a stricter policy of its own, for its inline script.
        return HTMLResponse(page, headers={"Content-Security-Policy": "frame-ancestors 'none'"})

    def index(_: Request) -> Response:
        page = (_STATIC / "index.html").read_text("utf-8")
        # With a base, the page finds its files also if its address lacks the last slash.
        return HTMLResponse(page.replace('<base href="./">', f'<base href="{prefix or "."}/">'))

    return [
        Route("/", index),
        *(Route(f"/{p.name}", _file(p)) for p in _STATIC.iterdir() if p.suffix in _TYPES),
        Route("/cards.css", lambda _: Response(cards_css(), media_type="text/css")),
        Route("/api/lobby", _api(lambda *_: lobby.start_screen())),
        Route("/api/rules", _api(rules), methods=["POST"]),
        Route("/api/saved", _api(saved), methods=["POST"]),
        Route("/api/games", _api(start), methods=["POST"]),
        Route("/api/games/{name}", _api(state)),
        Route("/api/games/{name}/moves", _api(move), methods=["POST"]),
        Route("/api/games/{name}/plan", _api(plan), methods=["POST"]),
        Route("/api/games/{name}/review", _api(advance_review), methods=["POST"]),
        Route("/api/games/{name}/retry", _api(retry), methods=["POST"]),
        Route("/api/games/{name}/hint", _api(lambda request, _: hint_json(game(request).view))),
        Route("/review/{name}", review),
    ]


def _file(path: Path) -> Callable[[Request], Response]:
    return lambda _: Response(path.read_bytes(), media_type=_TYPES[path.suffix])


def _api(answer: Callable[[Request, Json], Json]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        sent = await json_body(request) if request.method == "POST" else {}
        return json_response(await run_in_threadpool(answer, request, sent))

    return endpoint


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(request, error.detail, error.status_code)
    status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
    return refusal(request, str(error), status)
