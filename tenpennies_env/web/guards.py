"""Keeping other sites out. Any page that the user opens can send requests to 127.0.0.1."""

import json
import re
from typing import Any

from starlette.exceptions import HTTPException
from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

MAX_REQUEST_BYTES = 16 * 1024
# Any port will do, so that a tunnel can forward another one.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


async def only_own_pages(request: Request, call_next: RequestResponseEndpoint) -> Response:
    host = request.headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return JSONResponse({"error": "this server answers only as 127.0.0.1 or localhost"}, 403)
    is_foreign = request.headers.get("origin", f"http://{host}") != f"http://{host}"
    # A link from elsewhere may open the start screen, which changes nothing.
    if request.url.path != "/":
        is_foreign |= request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if is_foreign:
        return JSONResponse({"error": "this server answers only its own pages"}, 403)
    response = await call_next(request)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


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
