"""The live site: its routes. Every request reads the store afresh."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from harness import limits
from harness.api.results import Results
from harness.errors import HarnessError, UsageError
from harness.web.addresses import key_of
from harness.web.assets import site_files
from harness.web.data import Cache, open_site_data
from harness.web.rendering import Disclosure
from harness.web.site import Site
from harness.web.sockets import Server, host_name, listen

MATCHES_ON_A_PAGE = 100


def create_app(source: Results, disclosure: Disclosure, hosts: Collection[str] | None) -> Flask:
    """Make the app. `hosts` are the names by which it may be reached, or None for any."""
    app = Flask(__name__, static_folder=None)
    cache = Cache()
    _guard(app, hosts)

    @contextmanager
    def snapshot() -> Iterator[Site]:
        with open_site_data(source, disclosure.notes, cache) as results:
            yield Site(results, disclosure, live=True)

    @app.get("/")
    @app.get("/index.html")
    def home() -> str:
        with snapshot() as site:
            return site.home()

    @app.get("/stamp")
    def stamp() -> Response:
        with snapshot() as site:
            return _plain(site.results.stamp)

    @app.get("/divisions/<key>.html")
    def division(key: str) -> str:
        with snapshot() as site:
            return site.division(site.results.divisions[_named(key, site.results.divisions)])

    @app.get("/rounds/<key>-<int:number>.html")
    def round_(key: str, number: int) -> str:
        with snapshot() as site:
            shown = site.results.divisions[_named(key, site.results.divisions)]
            # A page that is open may be of a contest that is now being held again.
            ever_drawn = site.results.store.next_block_number(shown) + 1
            if not (0 < number <= ever_drawn and site.results.board(shown).has_rounds):
                abort(404)
            return site.round(shown, number)

    @app.get("/bots/<key>.html")
    def bot(key: str) -> str:
        with snapshot() as site:
            return site.bot(_named(key, site.results.bots))

    @app.get("/matches/index.html")
    def matches() -> str:
        with snapshot() as site:
            return _match_list(site)

    @app.get("/matches/<int:number>.html")
    def match(number: int) -> str:
        with snapshot() as site:
            try:
                stored = site.results.store.match(number)
            except UsageError as error:
                abort(404, str(error))
            return site.match(stored)

    @app.get("/assets/<name>")
    def asset(name: str) -> Response:
        with snapshot() as site:
            games = {each.conditions.game for each in site.results.store.divisions}
        path = site_files(games).get(name) or abort(404)
        kind = "text/css" if path.suffix == ".css" else "text/javascript"
        return Response(path.read_bytes(), mimetype=kind)

    return app


def _guard(app: Flask, hosts: Collection[str] | None) -> None:
    @app.before_request
    def refuse_strangers() -> None:
        if request.method != "GET":
            abort(405, ["GET"])
        # A page from elsewhere can point its own name at 127.0.0.1, and then read ours.
        if hosts is not None and host_name(request.headers.get("Host", "")) not in hosts:
            abort(403, "This server answers only to its own address; see --host.")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = Site.policy(live=True)
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "no-store"
        return response

    @app.errorhandler(HTTPException)
    def explain_refusal(error: HTTPException) -> Response:
        response = _plain(f"{error.name}: {error.description}", error.code or 500)
        response.allow.add("GET")
        return response

    @app.errorhandler(HarnessError)
    @app.errorhandler(OSError)  # As when `--fresh` moves the database in mid-request.
    def explain_failure(error: Exception) -> Response:
        return _plain(f"Error: {error}", 500)


def _plain(text: str, status: int = 200) -> Response:
    return Response(text, status, mimetype="text/plain")


def _named(key: str, names: Iterable[str]) -> str:
    return next((name for name in names if key_of(name) == key), None) or abort(404)


def _match_list(site: Site) -> str:
    results, query = site.results, request.args
    bot = _named(query["bot"], results.bots) if "bot" in query else None
    name = _named(query["division"], results.divisions) if "division" in query else None
    faulted, before = "faults" in query, query.get("before", type=int)
    loser = bot if "lost" in query else None
    shown = {division.id for division in results.divisions.values()}
    division = results.divisions[name] if name else None
    among = division.entrants if division else None
    fitting = (
        match
        for match in results.store.matches(
            division, among=among, faulted=faulted, latest_first=True
        )
        if (before is None or match.id < before)
        and match.division.id in shown
        and (bot is None or bot in ([f.bot for f in match.faults] if faulted else match.bots))
        and not (loser and match.was_won_by(loser))
    )
    page = list(islice(fitting, MATCHES_ON_A_PAGE))
    older = query.to_dict() | {"before": page[-1].id} if next(fitting, None) else None
    filters = [
        each for each in (name, bot, loser and "not won", faulted and "with a fault") if each
    ]
    return site.match_list(page, filters, older)


def serve_site(source: Results, host: str, port: int, disclosure: Disclosure) -> tuple[Server, str]:
    """Make the server, ready to run, and give the address to open."""
    return listen(partial(create_app, source, disclosure), host, port, limits.KIB)
