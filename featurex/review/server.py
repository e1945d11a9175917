"""The review page's server: on loopback only, behind a token, with no path taken from a request."""

import contextlib
import logging
import secrets
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from flask import Flask, Response, abort, request
from werkzeug.serving import make_server

from featurex.errors import InputError
from featurex.review.address import HOST, listen
from featurex.review.common import BusyError, Session
from featurex.review.edits import ConflictError, Edit, FitRequest
from featurex.review.session import ReviewSession
from featurex.review.settings import ReviewSettings
from featurex.workspace.opening import Workspace

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}
_STATIC = {path.name: path for path in Path(__file__).with_name("static").glob("*.*")}
# Python asks the Windows registry for these types, and some registries say that a script is plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
# The page gives an edit up on 409 and 422, and tries again on any other failure.
_STATUSES = {ConflictError: 409, InputError: 422, msgspec.DecodeError: 422, BusyError: 503, OSError: 503}
Body = TypeVar("Body")


def serve(workspace: Workspace, settings: ReviewSettings) -> None:
    """Serve the review page until the user presses Finish on the page, or Ctrl-C."""
    session, finished = _session(workspace, settings.source), threading.Event()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    listener, address = listen(workspace.path, settings.port)
    with listener:
        app = create_app(session, address.token, finished.set)
        server = make_server(HOST, address.port, app, threaded=True, fd=listener.fileno())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(
        f"Review the faces at {address}\nEach change is saved at once. End with Finish on the page, or "
        "Ctrl-C.",
        flush=True,
    )
    if settings.browser:
        webbrowser.open(str(address))
    with contextlib.suppress(KeyboardInterrupt):
        # On Windows, Ctrl-C does not end a wait that has no timeout.
        while not finished.wait(0.2):
            pass
    server.shutdown()


def _session(workspace: Workspace, source: str | None) -> Session:
    with workspace.opened() as snapshot:
        kinds = snapshot.indexes.keys() & {"photos", "scans"}
    if source is None and len(kinds) > 1:
        logging.getLogger("featurex").info("The page shows the photos. For the scans, give `source` scans.")
    if source == "scans" or (source is None and kinds == {"scans"}):
        from featurex.review.scans import ScanSession

        return ScanSession(workspace)
    return ReviewSession(workspace)


def create_app(session: Session, token: str, finish: Callable[[], None]) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=10**6)

    @app.before_request
    def guard() -> None:
        # The scripts import each other without the token, and hold nothing of the study.
        if request.endpoint != "static_file" and not secrets.compare_digest(
            request.args.get("token", "").encode(), token.encode()
        ):
            abort(403, "Open the address that `featurex review` printed, with its token.")
        if (key := (request.view_args or {}).get("key")) and key not in session:
            raise InputError("The file of this face is no longer in the study, or is unavailable.")

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    def refuse(error: Exception) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, next(
            code for kind, code in _STATUSES.items() if isinstance(error, kind)
        )

    for kind in _STATUSES:
        app.register_error_handler(kind, refuse)

    @app.get("/")
    def page() -> Response:
        return static_file("review.html")

    @app.get("/static/<name>")
    def static_file(name: str) -> Response:
        path = _STATIC.get(name) or abort(404)
        return Response(path.read_bytes(), mimetype=_TYPES.get(path.suffix))

    app.get("/faces")(session.overview)
    app.get("/faces/<key>")(session.face)

    @app.get("/faces/<key>/picture")
    def picture(key: str) -> Response:
        box = [request.args.get(edge, 0, int) for edge in ("left", "top", "right", "bottom")]
        return Response(session.picture(key, box), mimetype="image/jpeg")

    @app.post("/faces/<key>")
    def save(key: str) -> dict[str, Any]:
        return session.save(key, _body(Edit))

    @app.post("/faces/<key>/fit")
    def fit(key: str) -> dict[str, Any]:
        return session.fit(key, _body(FitRequest))

    @app.post("/faces/<key>/place")
    def place(key: str) -> dict[str, Any]:
        session.mark_place(key)
        return {}

    @app.post("/finish")
    def end() -> Response:
        response = Response("{}", mimetype="application/json")
        response.call_on_close(finish)
        return response

    return app


def _body(kind: type[Body]) -> Body:
    return msgspec.json.decode(request.get_data(), type=kind)
