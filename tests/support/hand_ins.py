"""Hand-ins, as students and learning platforms deliver them."""

import io
import json
import stat
import tarfile
import zipfile

from harness.config.load import load_config
from harness.contest.entrants import read_roll
from harness.contest.hand_ins import read_hand_ins
from tests.support.cli import harness

DUO = {"game": "blokus", "options": {"variant": "duo"}}
SYNTAX_ERROR = "def act(:\n"


def student(skill, secret="", before=""):
    """A bot's source. With more skill, from 0 to 1, it plays larger pieces."""
    return f"""import json, random, sys, time
{before}
for message in map(json.loads, sys.stdin):
    if message["type"] == "start":
        chance = random.Random(message["seed"])
        print("log of {secret}", file=sys.stderr, flush=True)
    if "id" in message:
        legal = message.get("legal", [0])
        time.sleep(0.002 * (message.get("move_ms") == 7000))  # So that a test can stop the run.
        action = legal[int({skill} * (0.8 + 0.2 * chance.random()) * (len(legal) - 1))]
        reply = dict(id=message["id"], action=action, reuse=True, note="note of {secret}")
        print(json.dumps(reply), flush=True)
"""


class Link(str):
    """In an archive, a symbolic link to this path."""


def zipped(path, files, encoding=None):
    """With an `encoding`, the names are written in that, and are not marked as UTF-8."""

    class Entry(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), self.flag_bits

    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            entry = (Entry if encoding else zipfile.ZipInfo)(name)
            entry.external_attr = (stat.S_IFLNK if isinstance(content, Link) else 0) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def tarred(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            entry, data = tarfile.TarInfo(name), content.encode()
            if isinstance(content, Link):
                entry.type, entry.linkname = tarfile.SYMTYPE, content
            else:
                entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))


def unexecutable(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def write_contest(folder, divisions=(DUO | {"matches_per_bot": 2},), **settings):
    config = {"seed": "a seed that is too long to guess", "submissions": "handins"}
    (folder / "handins").mkdir(parents=True, exist_ok=True)
    path = folder / "contest.yaml"
    path.write_text(json.dumps(config | {"divisions": divisions} | settings, indent=1))
    return path


def read(hand_ins):
    """By name: each submission's line, and its bot if it has one."""
    config = load_config(hand_ins.with_name("contest.yaml"))
    bots, lines = read_hand_ins(read_roll(config), config)
    return {each.bot: (each, bots.get(each.bot)) for each in lines}


def standings(config):
    return json.loads(harness("leaderboard", config, "--format", "json").stdout)


def by_bot(rows):
    return {row["bot"]: row for row in rows}
