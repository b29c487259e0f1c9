"""Who may ask. The server shows faces, so it answers only its own page, on this machine."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_MEGABYTES = 3  # as a file, such marks are still within the limit for reading them
_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # no face is left in the browser's cache
}


class AccessControl:
    """The token starts every path. A cookie would also go to every other server on this machine."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        name, _, port = host.partition(":")
        # Any other name is a site's, which has pointed it here. A tunnel may change the port.
        if name not in _NAMES or (port and not port.isdecimal()):
            return PlainTextResponse("This page is served only as 127.0.0.1 or localhost.", 403)
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Another site may not ask this server.", 403)
        given = scope["path"].removeprefix("/").partition("/")[0]
        if not secrets.compare_digest(given.encode(errors="replace"), self._token):
            return PlainTextResponse(
                "Open the whole address that `afa review` printed. It changes at each start.", 403
            )
        if (
            "transfer-encoding" in headers
            or int(headers.get("content-length", 0)) > MAX_BODY_MEGABYTES * 10**6
        ):
            return PlainTextResponse(
                f"A request states its length, which is at most {MAX_BODY_MEGABYTES} MB.", 413
            )
        return None
