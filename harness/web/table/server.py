"""Serves a table on the loopback address, to whoever has its secret, and to no other site."""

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
from harness.web.replay import lone_page, replay_page
from harness.web.sockets import LOOPBACK_NAMES, host_name, listen
from harness.web.table.state import Reply, Table

_LONGEST_WAIT = 1.0  # Seconds for which a request for the state waits for a change.
_THREADS = 16  # Each open tab holds one.


def create_app(table: Table, secret: str) -> Flask:
    app, routes = Flask(__name__, static_folder=None), Blueprint("table", __name__)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    _guard(app, secret)

    @routes.get("/")
    def page() -> str:
        sitting = table.sitting
        conditions = sitting.spec.conditions
        files = table_files(conditions.game).values()
        values = {"conditions": conditions, "has_hints": sitting.has_hints, "seat": sitting.seat}
        return lone_page("table.html", files, is_live=True, **values)

    @routes.get("/state")
    def state() -> Response:
        found = table.state(request.args.get("known", type=int), _LONGEST_WAIT)
        return jsonify(found) if found else Response(status=204)

    @routes.get("/replay")
    def replay() -> str:
        return replay_page(table.finished or abort(404, "The match is not over."), show_logs=True)

    @routes.post("/act")
    def act() -> Reply:
        order = _order()
        return table.act(order["version"], order.get("action"))

    @routes.post("/<any(undo, hint, rematch):name>")
    def command(name: str) -> Reply:
        commands: dict[str, Callable[[int], Reply]] = {
            "undo": table.undo,
            "hint": table.hint,
            "rematch": table.rematch,
        }
        return commands[name](_order()["version"])

    app.register_blueprint(routes, url_prefix=f"/{secret}")
    return app


def _order() -> dict[str, Any]:
    try:
        order = request.get_json()
    except RecursionError:
        order = None
    if not (isinstance(order, dict) and type(order.get("version")) is int):
        abort(400, "Send a JSON object with the version that it answers.")
    return order


def _guard(app: Flask, secret: str) -> None:
    @app.before_request
    def refuse_strangers() -> None:
        headers, given = request.headers, request.path.split("/")[1]
        host = headers.get("Host", "")
        # A page from elsewhere can point its own name at 127.0.0.1.
        if host_name(host) not in LOOPBACK_NAMES:
            abort(403, "This table answers only to its own address.")
        if headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "This table answers only to its own page.")
        if not secrets.compare_digest(given.encode(), secret.encode()):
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
    """Serve the table until this process ends, and give its address. Port 0 is any free one."""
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
