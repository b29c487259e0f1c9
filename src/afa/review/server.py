"""The page's addresses, and the server that answers at them."""

import json
import mimetypes
import os
import secrets
import socket
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import uvicorn
from pydantic import BaseModel, FiniteFloat, PlainValidator, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from afa.errors import AfaError, InputError
from afa.formats.edits import Edits, EventEdit
from afa.formats.marks import from_document
from afa.formats.record import RECORDS
from afa.formats.saving import StaleError
from afa.review.access import AccessControl, Address
from afa.review.project import Project
from afa.review.session import GoneError, NotYetError, ReviewSession
from afa.review.tracked import Layer, Tracked
from afa.units.scale import UNITS
lazy from afa.review.coded import Coded
lazy from afa.review.studied import Manifest, Studied
lazy from afa.study.index import INDEX

_MOST_FRAMES = 4096  # whose points are sent at once
_STATUS: dict[type[AfaError], int] = {GoneError: 404, StaleError: 409, NotYetError: 503}
_Marks = Annotated[Any, PlainValidator(from_document)]


class _Near(BaseModel):
    marks: _Marks | None


class _ToTrack(_Near):
    edits: Edits = Edits()
    frame: int = 1
    points: dict[str, tuple[FiniteFloat, FiniteFloat]] = {}


class _Revision(BaseModel):
    revision: str


class _ToSave(_Revision):
    marks: _Marks


class _EditsToSave(_Revision):
    edits: Edits
    marker: str


class _OfUnit(BaseModel):
    unit: Literal[UNITS]  # type: ignore[valid-type]
    edits: list[EventEdit]


def open_project(path: Path) -> Project:
    path = path.absolute()
    if (path / RECORDS).is_dir():
        return Coded(path.resolve())

    if (path / INDEX).exists():
        return Studied(path.resolve())
    if path.is_file() and path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx"):
        return Manifest(path.parent.resolve() / path.name)
    raise InputError(
        f"{path} is not a study's folder, a manifest, or the output folder of `afa code`. "
        "To review videos, run `afa code` on them first; for CK+, run `afa study`"
    )


def application(session: ReviewSession, token: str, earlier_tokens: Sequence[str] = ()) -> ASGIApp:
    def layer_of(tracks: str, layer: int) -> tuple[Tracked, Layer]:
        tracked = session.tracked(tracks)
        if not tracked or layer >= len(tracked.layers):
            raise GoneError("There are no such tracks. Open the recording again.")
        return tracked, tracked.layers[layer]

    def curves(tracks: str, layer: int) -> bytes:
        return Tracked.curves(*layer_of(tracks, layer))

    def points(tracks: str, layer: int, start: int, count: int) -> bytes:
        return Tracked.points(*layer_of(tracks, layer), min(start, 2**31), min(count, _MOST_FRAMES))

    def edited(tracks: str, layer: int, unit: int, edits: list[EventEdit]) -> dict[str, Any]:
        return Tracked.edited(*layer_of(tracks, layer), unit, edits)

    def times(tracks: str, layer: int) -> bytes:
        return layer_of(tracks, layer)[0].times()

    recording = "/recordings/{key}"
    api = [
        _route("GET", "/layout", session.layout),
        _route("GET", "/recordings", session.listing),
        _route("GET", recording, session.open),
        _route("GET", recording + "/frames/{number:int}", session.picture, media_type="image/jpeg"),
        _route("GET", recording + "/found/{number:int}", session.found_on),
        _route("POST", recording + "/versions", session.versions, _Near),
        _route("PUT", recording + "/marks", session.save, _ToSave),
        _route("DELETE", recording + "/marks", session.withdraw, _Revision),
        _route("PUT", recording + "/edits", session.save_edits, _EditsToSave),
        _route("GET", recording + "/tracks", session.stored_tracks),
        _route("POST", recording + "/jobs", session.track, _ToTrack),
        _route("GET", "/jobs/{number:int}", session.progress),
        _route("DELETE", "/jobs/{number:int}", session.stop),
        _route("GET", "/tracks/{tracks}/{layer:int}/curves", curves),
        _route("GET", "/tracks/{tracks}/{layer:int}/times", times),
        _route("POST", "/tracks/{tracks}/{layer:int}/events", edited, _OfUnit),
        _route("GET", "/tracks/{tracks}/{layer:int}/points/{start:int}/{count:int}", points),
    ]
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    page = StaticFiles(directory=Path(__file__).with_name("page"), html=True)
    return AccessControl(
        Starlette(routes=[Mount(f"/{token}/api", routes=api), Mount(f"/{token}", page)]),
        token,
        earlier_tokens,
    )


def _route(
    method: str,
    path: str,
    answer: Callable[..., Any],
    body: type[BaseModel] | None = None,
    media_type: str = "application/octet-stream",
) -> BaseRoute:
    """Calls `answer` in a thread, with the path's parameters and the body's fields."""

    def respond(parameters: dict[str, Any], content: bytes) -> Response:
        try:
            found = answer(**parameters, **(dict(body.model_validate_json(content)) if body else {}))
        except ValidationError as error:
            return _refusal(error.errors()[0]["msg"].removeprefix("Value error, "), 422)
        except OSError as error:
            return _refusal(f"{error.filename}: {error.strerror}" if error.filename else str(error), 422)
        except AfaError as error:
            return _refusal(str(error), _STATUS.get(type(error), 422))
        if isinstance(found, bytes):
            return Response(found, media_type=media_type)
        return Response(json.dumps(found, allow_nan=False), media_type="application/json")

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(respond, request.path_params, await request.body())

    return Route(path, endpoint, methods=[method])


def _refusal(message: str, status: int) -> Response:
    return Response(message.encode(errors="replace"), status, media_type="text/plain")


def _listening(port: int, last_port: int) -> socket.socket:
    """Without a `port`, on the last one if that is free, so that a tab which is still open can save."""
    with suppress(OSError):
        return socket.create_server(("127.0.0.1", port or last_port))
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"port {port} cannot be used: {os.strerror(error.errno or 0)}") from None


def serve(session: ReviewSession, port: int, announce: Callable[[str], None]) -> None:
    """Answer until interrupted. `announce` is given the address once it can be opened."""
    earlier = Address.last_of(session.project.folder)
    listener = _listening(port, earlier.port)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or small answers wait 40 ms
    token = secrets.token_hex(16)
    Address(listener.getsockname()[1], [*earlier.tokens, token]).remember(session.project.folder)
    config = uvicorn.Config(
        application(session, token, earlier.tokens),
        log_level="warning",  # a log of requests would hold the token
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    with closing(listener), suppress(KeyboardInterrupt):
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/")
        uvicorn.Server(config).run([listener])
