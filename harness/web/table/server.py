"""Serves a table on the loopback address, only to a browser that has its secret address."""

import os
import secrets
import sys
import threading
import webbrowser
from collections.abc import Callable
from typing import Any

from flask import Blueprint, Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException

from harness import limits
from harness.web.assets import table_files
from harness.web.rendering import standalone_page
from harness.web.replay import replay_page
from harness.web.sockets import LOOPBACK_NAMES, host_name, listen
from harness.web.table.state import Reply, Table

_LONGEST_WAIT = 1.0  # Seconds for which a request for the state waits for a change.
_THREADS = 16  # Each open tab holds one.


def create_app(table: Table, secret: str) -> Flask:
    """Make the table's app. All its routes lie under `/SECRET/`."""
    app = Flask(__name__, static_folder=None)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    _guard(app, secret)
    routes = Blueprint("table", __name__)

    @routes.get("/")
    def page() -> str:
        sitting = table.sitting
        conditions = sitting.spec.conditions
        files = table_files(conditions.game).values()
        values = {"conditions": conditions, "has_hints": sitting.has_hints, "seat": sitting.seat}
        return standalone_page("table.html", files, is_live=True, **values)

    @routes.get("/state")
    def state() -> Response:
        new_state = table.state(request.args.get("known", type=int), _LONGEST_WAIT)
        return jsonify(new_state) if new_state else Response(status=204)

    @routes.get("/replay")
    def replay() -> str:
        record = table.finished
        if record is None:
            abort(404, "The match is not over.")
        return replay_page(record, show_logs=True)

    @routes.post("/act")
    def act() -> Reply:
        body = _request_body()
        return table.act(body["version"], body.get("action"))

    @routes.post("/<any(undo, hint, rematch):name>")
    def command(name: str) -> Reply:
        commands: dict[str, Callable[[int], Reply]] = {
            "undo": table.undo,
            "hint": table.hint,
            "rematch": table.rematch,
        }
        return commands[name](_request_body()["version"])

    app.register_blueprint(routes, url_prefix=f"/{secret}")
    return app


def _request_body() -> dict[str, Any]:
    """Return the request's JSON object, or answer 400 unless it has a whole-number `version`."""
    try:
        body = request.get_json()
    except RecursionError:
        body = None
    if not (isinstance(body, dict) and type(body.get("version")) is int):
        abort(400, "Send a JSON object with the version that it answers.")
    return body


def _guard(app: Flask, secret: str) -> None:
    """Refuse requests from other sites or without the secret, and report errors as plain text."""

    @app.before_request
    def refuse_strangers() -> None:
        headers = request.headers
        given_secret = request.path.split("/")[1]
        host = headers.get("Host", "")
        # Another site could point its name at 127.0.0.1 (DNS rebinding).
        if host_name(host) not in LOOPBACK_NAMES:
            abort(403, "This table answers only to its own address.")
        if headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "This table answers only to its own page.")
        if not secrets.compare_digest(given_secret.encode(), secret.encode()):
            abort(404, "Open the whole address that `harness play` has printed.")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = "frame-ancestors 'none'"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "no-store"
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        return Response(f"{error.name}: {error.description}", error.code, mimetype="text/plain")


def serve_table(table: Table, port: int) -> str:
    """Serve the table until this process ends, and return its address.

    Port 0 means any free port. Raises HarnessError if the port cannot be bound.
    """
    secret = secrets.token_urlsafe(18)
    app = create_app(table, secret)
    server, address = listen(lambda _: app, "127.0.0.1", port, limits.ACTION_BYTES, _THREADS)
    threading.Thread(target=server.run, daemon=True).start()
    return f"{address}{secret}/"


def open_in_browser(address: str) -> None:
    """Open an address, unless the only browser would be one that takes over the terminal."""
    variables = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    if sys.platform == "darwin" or any(map(os.environ.get, variables)):
        # Some browsers' commands return only when they are closed.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
