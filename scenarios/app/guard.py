"""Keeps other web pages from using the app. Listening on loopback does not, since they run in the user's browser."""

import re

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # with any port, since an SSH tunnel may change it
NO_FRAMING = ("X-Frame-Options", "DENY")


def guarded(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_own(Headers(scope=scope)):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse("Open the address that haulout printed.", 403)(scope, receive, send)

    return guard


def _is_own(headers: Headers) -> bool:
    """Host gives away a site whose name points at this computer, and Origin a page that calls from elsewhere."""
    host = headers.get("host", "")
    return bool(OWN_HOST.fullmatch(host)) and headers.get("origin") in (None, f"http://{host}")
