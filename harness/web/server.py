"""The routes of the live site. Every request reads the store afresh."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from harness import limits
from harness.api.results import Results
from harness.errors import HarnessError, UsageError
from harness.storage.rows import StoredDivision, StoredMatch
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
    def current_site() -> Iterator[Site]:
        with open_site_data(source, disclosure.notes, cache) as results:
            yield Site(results, disclosure, live=True)

    @app.get("/")
    @app.get("/index.html")
    def home() -> str:
        with current_site() as site:
            return site.home()

    @app.get("/stamp")
    def stamp() -> Response:
        with current_site() as site:
            return _plain(site.results.stamp)

    @app.get("/divisions/<key>.html")
    def division(key: str) -> str:
        with current_site() as site:
            return site.division(_division_for_key(key, site))

    @app.get("/rounds/<key>-<int:number>.html")
    def round_(key: str, number: int) -> str:
        with current_site() as site:
            shown = _division_for_key(key, site)
            # A browser may still show a round of a contest that is now being held again, so any
            # round that was ever drawn has a page.
            ever_drawn = site.results.store.next_block_number(shown) + 1
            if not (0 < number <= ever_drawn and site.results.board(shown).has_rounds):
                abort(404)
            return site.round(shown, number)

    @app.get("/bots/<key>.html")
    def bot(key: str) -> str:
        with current_site() as site:
            return site.bot(_name_for_key(key, site.results.bots))

    @app.get("/matches/index.html")
    def matches() -> str:
        with current_site() as site:
            return _match_list(site)

    @app.get("/matches/<int:number>.html")
    def match(number: int) -> str:
        with current_site() as site:
            try:
                stored = site.results.store.match(number)
            except UsageError as error:
                abort(404, str(error))
            return site.match(stored)

    @app.get("/assets/<name>")
    def asset(name: str) -> Response:
        with current_site() as site:
            games = {stored.conditions.game for stored in site.results.store.divisions}
        path = site_files(games).get(name)
        if path is None:
            abort(404)
        kind = "text/css" if path.suffix == ".css" else "text/javascript"
        return Response(path.read_bytes(), mimetype=kind)

    return app


def _guard(app: Flask, hosts: Collection[str] | None) -> None:
    """Refuse all but GET requests to the allowed hosts, and report errors as plain text."""

    @app.before_request
    def refuse_strangers() -> None:
        if request.method != "GET":
            abort(405, ["GET"])
        # Another site could point its name at 127.0.0.1, and read these pages (DNS rebinding).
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
    @app.errorhandler(OSError)  # `--fresh` may move the database during a request.
    def explain_failure(error: Exception) -> Response:
        return _plain(f"Error: {error}", 500)


def _plain(text: str, status: int = 200) -> Response:
    return Response(text, status, mimetype="text/plain")


def _name_for_key(key: str, names: Iterable[str]) -> str:
    """Return the name whose digest is `key`, or answer 404."""
    name = next((name for name in names if key_of(name) == key), None)
    if name is None:
        abort(404)
    return name


def _division_for_key(key: str, site: Site) -> StoredDivision:
    divisions = site.results.divisions
    return divisions[_name_for_key(key, divisions)]


def _match_list(site: Site) -> str:
    """Render one page of the matches that pass the request's filters, the latest first."""
    results = site.results
    query = request.args
    bot = _name_for_key(query["bot"], results.bots) if "bot" in query else None
    division = _division_for_key(query["division"], site) if "division" in query else None
    only_faults = "faults" in query
    only_losses = "lost" in query
    before = query.get("before", type=int)
    shown_ids = {shown.id for shown in results.divisions.values()}

    def passes(match: StoredMatch) -> bool:
        if match.division.id not in shown_ids or (before is not None and match.id >= before):
            return False
        if bot is None:
            return True
        involved = [fault.bot for fault in match.faults] if only_faults else match.bots
        return bot in involved and not (only_losses and match.was_won_by(bot))

    among = division.entrants if division else None
    stored = results.store.matches(division, among=among, faulted=only_faults, latest_first=True)
    passing = filter(passes, stored)
    page = list(islice(passing, MATCHES_ON_A_PAGE))
    has_more = next(passing, None) is not None
    older = query.to_dict() | {"before": page[-1].id} if has_more else None
    filters = [
        division.name if division else None,
        bot,
        "not won" if bot and only_losses else None,
        "with a fault" if only_faults else None,
    ]
    return site.match_list(page, [words for words in filters if words], older)


def serve_site(source: Results, host: str, port: int, disclosure: Disclosure) -> tuple[Server, str]:
    """Return a server that is ready to run, and the address to open.

    Raises HarnessError if it cannot listen at that host and port.
    """
    return listen(partial(create_app, source, disclosure), host, port, limits.KIB)
