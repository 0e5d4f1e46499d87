"""A small tournament with awkward names and a faulting bot, and ways to look at its pages."""

import json
import re
import subprocess
from contextlib import contextmanager
from html.parser import HTMLParser
from http.client import HTTPConnection
from urllib.parse import urlsplit

from harness.web.replay import replay_page
from tests.support.cli import start_harness

SEED = "90210314159"
# Each would add an element with the class `injected`, if it were ever taken for markup.
MARKUP_NAME = '</title></script>"><i class="injected">../bot'
MARKUP_NOTE = '<!--<script></script><i class="injected">note'
MARKUP_LOG = '</pre><i class="injected">log'
MARKUP_DIVISION = '../<i class="injected">cup'
PRIVATE_WORD = "only-in-stderr"

TALKER = f"""
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        print({MARKUP_LOG!r}, {PRIVATE_WORD!r}, file=sys.stderr, flush=True)
        print(json.dumps({{"id": message["id"]}}), flush=True)
    elif message["type"] == "act":
        cheats = "cheat" in sys.argv and message["id"] > 3
        action = {MARKUP_NOTE!r} if cheats else message["legal"][-1]
        reply = {{"id": message["id"], "action": action, "note": {MARKUP_NOTE!r}}}
        print(json.dumps(reply), flush=True)
"""


def open_record(page, record, folder, fragment="", **settings):
    (folder / "match.html").write_text(replay_page(record, **settings))
    if page.url != "about:blank":  # A change of the fragment alone would load nothing.
        page.goto("about:blank")
    page.goto((folder / "match.html").as_uri() + fragment)


def site_text(folder):
    return "\n".join(path.read_text() for path in folder.rglob("*") if path.is_file())


def embedded_replay(page):
    return json.loads(re.search(r'id="replay-data">(.*?)</script>', page, re.DOTALL)[1])


def elements(page):
    """Each element's attributes, with its name under `tag`."""
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append(dict(attributes, tag=tag))
    parser.feed(page)
    return found


def linked_matches(page):
    links = (element.get("href", "") for element in elements(page))
    return [int(found[1]) for link in links if (found := re.search(r"matches/(\d+)\.html", link))]


@contextmanager
def serving(config, *args):
    """Gives the address of `harness serve`, on any free port of 127.0.0.1."""
    with start_harness("serve", config, "--port", 0, *args) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), server.stderr.read()
            yield address
        finally:
            server.terminate()
            try:
                _, errors = server.communicate(timeout=60)
            except subprocess.TimeoutExpired:
                server.kill()
                raise
        assert "Traceback" not in errors, errors
        assert server.returncode == 130


def fetch(address, path="", method="GET", body=None, **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=60)
    try:
        connection.request(method, f"/{path}", body, headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        return response
    finally:
        connection.close()
