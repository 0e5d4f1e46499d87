import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from harness import open_results
from harness.match.replay import steps
from harness.storage.store import read_store
from harness.web.addresses import bot_path, key_of
from harness.web.rendering import Disclosure
from harness.web.server import create_app
from tests.support.cli import harness, start_harness, wait_until, write_config
from tests.web.support import (
    PRIVATE_WORD,
    SEED,
    elements,
    embedded_replay,
    fetch,
    linked_matches,
    serving,
)

# Plays at once, but waits for the file `go` before its fifth match: the middle of the second deal.
HESITANT = """
import json, os, pathlib, sys, time
os.chdir("own")
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        with open("starts.log", "a") as starts:
            starts.write(".")
        deadline = time.monotonic() + 120
        while len(pathlib.Path("starts.log").read_text()) >= 5 and time.monotonic() < deadline:
            if pathlib.Path("go").exists():
                break
            time.sleep(0.02)
    if "id" in message:
        action = message.get("legal", [None])[0]
        print(json.dumps({"id": message["id"], "action": action}), flush=True)
"""


@pytest.fixture(scope="module")
def address(league):
    with serving(league.config) as address:
        yield address


def test_it_serves_each_page_of_the_report_and_no_secret(league, address):
    for file in league.site.glob("*/*"):
        response = fetch(address, file.relative_to(league.site))
        assert response.status == 200, file
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert SEED not in response.text
        assert PRIVATE_WORD not in response.text


def test_it_shows_secrets_when_asked(league):
    with serving(league.config, "--show-seed", "--show-logs") as address:
        page = fetch(address, bot_path("cheat")).text
    assert SEED in page
    assert PRIVATE_WORD in page


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE", "OPTIONS"])
def test_it_answers_only_get(address, method):
    assert fetch(address, method=method).status == 405


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("example.test", 403), ("localhost.test", 403)],
)
def test_it_answers_only_to_its_own_names(address, host, status):
    assert fetch(address, Host=host).status == status


@pytest.mark.parametrize(
    "path",
    [
        "matches/0.html",
        f"matches/{10**30}.html",
        "bots/nobody.html",
        "divisions/none.html",
        "matches/index.html?bot=nobody",
        "assets/..%2Fapp.py",
        "league.db",
    ],
)
def test_what_is_not_there_is_not_found(address, path):
    assert fetch(address, path).status == 404


def test_a_port_in_use_is_explained(league):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = harness("serve", league.config, "--port", taken.getsockname()[1], status=1)
    assert "Choose another --port" in result.stderr


def test_a_damaged_database_is_explained(tmp_path):
    config = write_config(tmp_path, {"a": "builtin:random"}, [{"game": "blokus"}])
    with serving(config, "--database", tmp_path / "later.db") as address:
        assert "No match has been played yet" in fetch(address).text
        (tmp_path / "later.db").write_text("not a database, though long enough for one\n" * 9)
        response = fetch(address)
    assert response.status == 500
    assert "is damaged, or is no database" in response.text


@pytest.mark.parametrize(
    ("query", "fits"),
    [
        ("", lambda match: True),
        (f"division={key_of('art')}", lambda match: match["division"] == "art"),
        (f"bot={key_of('greedy')}", lambda match: "greedy" in match["bots"]),
        (
            f"bot={key_of('greedy')}&lost",
            lambda m: {*zip(m["bots"], m["ranks"], strict=True)} & {("greedy", 2), ("greedy", 3)},
        ),
        ("faults", lambda match: match["faults"]),
    ],
)
def test_the_list_of_matches_pages_through_all_that_fit(league, monkeypatch, query, fits):
    monkeypatch.setattr("harness.web.server.MATCHES_ON_A_PAGE", 5)
    client = create_app(open_results(league.config), Disclosure(), None).test_client()
    listed, link = [], f"?{query}"
    while link:
        page = client.get(f"/matches/index.html{link}").text
        listed += linked_matches(page)
        link = next((each["href"] for each in elements(page) if each.get("rel") == "next"), None)
    assert listed == [match["id"] for match in reversed(league.matches) if fits(match)]


def test_during_a_run_no_hand_is_shown_that_is_still_to_be_played(tmp_path):
    folder = tmp_path / "bot"
    folder.mkdir()
    (folder / "hesitant.py").write_text(HESITANT)
    bots = {
        "a": "builtin:random",
        "b": "builtin:greedy",
        "hesitant": {"command": "hesitant.py", "dir": "bot", "state": "own"},
    }
    divisions = [{"game": "modern_art", "players": 3, "matches_per_bot": 9}]
    config = write_config(tmp_path, bots, divisions, time={"move": "60s", "startup": "120s"})

    def starts():
        return sum(len(path.read_text()) for path in tmp_path.rglob("starts.log"))

    with serving(config) as address, start_harness("tournament", config, "--jobs", 1) as run:
        try:
            wait_until(lambda: starts() == 5 and fetch(address, "matches/3.html").status == 200)
            pages = {number: fetch(address, f"matches/{number}.html") for number in range(1, 10)}
        finally:
            (folder / "own/go").touch()
            run.communicate()

    # The fourth match was over, but two rotations of its deal were not.
    shown = [page.text for page in pages.values() if page.status == 200]
    assert len(shown) == 3
    hands_shown = Counter(
        str(event["cards"])
        for page in shown
        for event, *_ in embedded_replay(page)["steps"][0]["events"]
        if event["type"] == "deal"
    )
    with read_store(config.with_suffix(".db")) as store:
        hands_played = Counter(
            str(event["cards"])
            for match in store.matches()
            for _, event in next(steps(store.record(match))).events
            if event["type"] == "deal"
        )
    assert len(hands_played) > len(hands_shown) == 3
    assert all(hands_played[hand] == times for hand, times in hands_shown.items())


def test_a_class_can_open_it_at_once(league, address):
    with ThreadPoolExecutor(40) as browsers:
        pages = list(browsers.map(partial(fetch, address), [bot_path("greedy")] * 120))
    assert {(page.status, page.headers["Server"]) for page in pages} == {(200, "waitress")}
