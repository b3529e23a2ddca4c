"""Keeping strangers out. Other users of the machine, and any open page, can reach 127.0.0.1."""

import contextlib
import hmac
import html
import json
import os
import re
import secrets
import socket
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from starlette.exceptions import HTTPException
from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import user_path, write_atomically

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 16 * 1024
_EVERY_ADDRESS = ("0.0.0.0", "::")
_COOKIE_SECONDS = 365 * 24 * 3600
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
}


def cookie_for(folder: Path) -> str:
    """A secret for the browsers that may use a folder of games. It outlasts a restart."""
    key = secrets.token_bytes(32)
    # Where no key can be kept, browsers need the new token after a restart.
    with contextlib.suppress(OSError):
        path = user_path(os.environ.get("XDG_STATE_HOME") or "~/.local/state") / "tenpennies-key"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        if path.stat().st_size < len(key):
            write_atomically(path, key)
        key = path.read_bytes()
    return hmac.new(key, bytes(folder.resolve()), "sha256").hexdigest()


class Gate:
    """Who may ask the server, and under which address.

    Args:
        cookie: What a browser gets for showing the token, and shows from then on.
        host: Where it listens.
        url: Where the browser finds it, if that is through a proxy.

    Attributes:
        token: It is part of the printed address, and new at each start.
        prefix: The path of `url`, without its last slash.
    """

    def __init__(self, cookie: str, host: str = LOOPBACK, url: str | None = None) -> None:
        if not host:
            raise BadValueError("--host needs a name or an address")
        form = r"(?i)https?://([\w.-]+|\[[0-9a-f:]+\])(:[0-9]+)?(/[\w.~%@-]+)*/?"
        try:
            outside = urlsplit(url or "")
            is_valid = url is None or (re.fullmatch(form, url, re.ASCII) and outside.port != 0)
        except ValueError:
            is_valid = False
        if not is_valid:
            raise BadValueError(
                f"--url is a whole address, such as https://hub.example/proxy/8710/, not {url!r}"
            )
        self._host, self._url, self._cookie = host, url, cookie
        named = {LOOPBACK, "localhost", host.lower(), outside.hostname or LOOPBACK}
        self._hosts = None if host in _EVERY_ADDRESS else named
        usual_port = ":443" if outside.scheme == "https" else ":80"
        self._origin = f"{outside.scheme}://{outside.netloc.lower().removesuffix(usual_port)}"
        self.token, self.prefix = secrets.token_urlsafe(24), outside.path.rstrip("/")
        # Cookies ignore ports, so two servers on one machine need two names.
        self._cookie_name = f"tenpennies-{cookie[:8]}"

    def address(self, port: int) -> str:
        """For the person to open."""
        host = socket.gethostname() if self._host in _EVERY_ADDRESS else self._host
        direct = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        return f"{(self._url or direct).rstrip('/')}/?token={self.token}"

    async def __call__(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        # Some proxies take their prefix off, and others pass it on.
        path, prefix = request.scope["path"], unquote(self.prefix)
        if f"{path}/".startswith(f"{prefix}/"):
            request.scope["path"] = path.removeprefix(prefix) or "/"
        if reason := self._reason_to_refuse(request):
            return refusal(request, reason, 403)
        response = await call_next(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        if "token" in request.query_params:
            response.set_cookie(
                self._cookie_name,
                self._cookie,
                _COOKIE_SECONDS,
                # This keeps it from others behind the proxy. None means the page's own folder.
                path=self.prefix or None,
                secure=self._origin.startswith("https:"),
                httponly=True,
            )
        return response

    def _reason_to_refuse(self, request: Request) -> str | None:
        host = request.headers.get("host", "")
        # Any port will do, so that a tunnel can forward another one.
        name = re.sub(r":[0-9]{1,5}$", "", host.lower()).strip("[]")
        if self._hosts is not None and name not in self._hosts:
            return (
                f"This server answers only as {' or '.join(sorted(self._hosts))}. To reach it "
                "through a proxy, start it with --url and the address that is in your browser."
            )
        # Browsers say where a request comes from, but only over https and on the loopback.
        if site := request.headers.get("sec-fetch-site"):
            is_foreign = site not in ("none", "same-origin")
        else:
            is_foreign = request.headers.get("origin") not in (None, f"http://{host}", self._origin)
        # A link from elsewhere may open the start screen, which changes nothing.
        if is_foreign and request.scope["path"].startswith(("/api/", "/review/")):
            return "This server answers only its own pages. Behind a proxy, start it with --url."
        shown = [
            (request.query_params.get("token"), self.token),
            (request.cookies.get(self._cookie_name), self._cookie),
        ]
        if not any(secrets.compare_digest(ascii(given), ascii(due)) for given, due in shown):
            return "Open the address that the server printed when it started, with its token."
        return None


def refusal(request: Request, reason: str, status: int) -> Response:
    """JSON for the page's script, and a page for a person."""
    if request.scope["path"].startswith("/api/"):
        return json_response({"error": reason}, status)
    head = '<!doctype html><meta name="viewport" content="width=device-width">'
    page = f"{head}<title>Ten Pennies</title><h1>Ten Pennies</h1><p>{html.escape(reason)}"
    return HTMLResponse(page.encode(errors="replace"), status)


def json_response(content: dict[str, Any], status: int = 200) -> Response:
    """In ASCII, because a file's name may hold what UTF-8 cannot."""
    return Response(json.dumps(content), status, media_type="application/json")


async def json_body(request: Request) -> dict[str, Any]:
    # Another site's form cannot send this type.
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise HTTPException(415, "send application/json")
    body = b""
    async for part in request.stream():
        body += part
        if len(body) > MAX_REQUEST_BYTES:
            raise HTTPException(413, f"a request may have {MAX_REQUEST_BYTES:,} bytes")
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise HTTPException(400, "send a JSON object")
    return fields
