"""Keeping strangers out. Any page that the user opens can send requests to 127.0.0.1."""

import ipaddress
import json
import re
import secrets
import socket
from typing import Any
from urllib.parse import unquote, urlsplit

from starlette.exceptions import HTTPException
from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from tenpennies_env.exceptions import BadValueError

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 16 * 1024
_EVERY_ADDRESS = ("0.0.0.0", "::")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
}


class Gate:
    """Who may ask the server, and under which address.

    Args:
        host: Where it listens.
        url: Where the browser finds it, if that is through a proxy.

    Attributes:
        token: What a browser must first show, unless both are on the loopback.
    """

    def __init__(self, host: str = LOOPBACK, url: str | None = None) -> None:
        if not host:
            raise BadValueError("--host needs a name or an address")
        if url is not None and not re.fullmatch(r"(?i)https?://[\w.:\[\]-]+(/[\w.~%@/-]*)?", url):
            raise BadValueError(
                f"--url is a whole address, such as https://hub.example/proxy/8710/, not {url!r}"
            )
        self._host, self._url, outside = host, url, urlsplit(url or "")
        named = {host.lower(), outside.hostname or LOOPBACK}
        self._hosts = None if host in _EVERY_ADDRESS else {LOOPBACK, "localhost", *named}
        usual_port = ":443" if outside.scheme == "https" else ":80"
        self._origin = (
            url and f"{outside.scheme}://{outside.netloc.lower().removesuffix(usual_port)}"
        )
        self._prefix = outside.path.rstrip("/")
        self.token = None if all(map(_is_loopback, named)) else secrets.token_urlsafe(24)
        # Cookies ignore ports, so two servers on one machine need two names.
        self._cookie = f"tenpennies-{secrets.token_hex(4)}"

    def address(self, port: int) -> str:
        """For the person to open."""
        host = socket.gethostname() if self._host in _EVERY_ADDRESS else self._host
        direct = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        return f"{(self._url or direct).rstrip('/')}/{f'?token={self.token}' if self.token else ''}"

    async def __call__(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        # Some proxies take their prefix off, and others pass it on.
        path, prefix = request.scope["path"], unquote(self._prefix)
        if path.startswith(f"{prefix}/"):
            request.scope["path"] = path.removeprefix(prefix)
        if refusal := self._refusal(request, is_start=request.scope["path"] in ("/", prefix)):
            return JSONResponse({"error": refusal}, 403)
        if path == prefix:
            return RedirectResponse(f"{self._prefix}/?{request.url.query}".rstrip("?"))
        response = await call_next(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        if self.token and "token" in request.query_params:
            # With no path, the browser keeps it to the prefix, and from other users of the proxy.
            is_https = str(self._origin).startswith("https:")
            response.set_cookie(self._cookie, self.token, path=None, secure=is_https, httponly=True)
        return response

    def _refusal(self, request: Request, is_start: bool) -> str | None:
        host = request.headers.get("host", "")
        # Any port will do, so that a tunnel can forward another one.
        name = re.sub(r":[0-9]{1,5}$", "", host.lower()).strip("[]")
        if self._hosts is not None and name not in self._hosts:
            return (
                f"this server answers only as {' or '.join(sorted(self._hosts))}. To reach it "
                "through a proxy, start it with --url and the address that is in your browser."
            )
        own = f"http://{host}"
        is_foreign = request.headers.get("origin", own) not in (own, self._origin)
        # A link from elsewhere may open the start screen, which changes nothing.
        if not is_start:
            is_foreign |= request.headers.get("sec-fetch-site", "none") not in (
                "none",
                "same-origin",
            )
        if is_foreign:
            return "this server answers only its own pages. Behind a proxy, start it with --url."
        shown = (request.query_params.get("token", ""), request.cookies.get(self._cookie, ""))
        if self.token and not any(
            secrets.compare_digest(ascii(each), ascii(self.token)) for each in shown
        ):
            return "open the address that the server printed when it started, with its token"
        return None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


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
