"""Who may ask. The server shows faces, so it answers only its own page, on this machine."""

import json
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from platformdirs import user_state_path
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from afa.atomic import write_text
from afa.fingerprint import digest

MAX_BODY_MEGABYTES = 6  # as a file, such marks or edits are still within the limit for reading them
_MOST_TOKENS = 4
_SAVING = re.compile(r"api/recordings/\w+/(marks|edits)")
_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # no face is left in the browser's cache
}


def private_folder() -> Path:
    """Which no other user can look into."""
    (folder := user_state_path("afa") / "review").mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


class Address(NamedTuple):
    """Where a folder was served lately."""

    port: int = 0
    tokens: Sequence[str] = ()

    @classmethod
    def last_of(cls, folder: Path) -> Self:
        with suppress(OSError, ValueError, TypeError):
            return cls(*json.loads((private_folder() / f"{digest(str(folder))}.json").read_text()))
        return cls()

    def remember(self, folder: Path) -> None:
        with suppress(OSError):  # a home that cannot be written costs only the old tabs
            write_text(
                private_folder() / f"{digest(str(folder))}.json",
                json.dumps([self.port, self.tokens[-_MOST_TOKENS:]]),
            )


class AccessControl:
    """The token starts every path. A cookie would also go to every other server on this machine."""

    def __init__(self, app: ASGIApp, token: str, earlier_tokens: Sequence[str] = ()) -> None:
        """A tab from an earlier start may save its work, and see nothing."""
        self._app, self._token, self._earlier = app, token.encode(), [own.encode() for own in earlier_tokens]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        given, _, rest = scope["path"].removeprefix("/").partition("/")
        is_earlier = any(secrets.compare_digest(given.encode(errors="replace"), own) for own in self._earlier)
        if is_earlier and scope["method"] == "PUT" and _SAVING.fullmatch(rest):
            scope = {**scope, "path": f"/{self._token.decode()}/{rest}"}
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
                "Open the whole address that `afa review` printed. An older tab can only save.",
                403,
            )
        if (
            "transfer-encoding" in headers
            or int(headers.get("content-length", 0)) > MAX_BODY_MEGABYTES * 10**6
        ):
            return PlainTextResponse(
                f"A request states its length, which is at most {MAX_BODY_MEGABYTES} MB.", 413
            )
        return None
