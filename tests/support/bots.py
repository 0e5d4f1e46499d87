"""Bots written as files, and small leagues to play them in."""

import subprocess
import tempfile

from tests.support.cli import exported, match_result, write_config

DUO = {"game": "blokus", "options": {"variant": "duo"}, "matches_per_bot": 2}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755 if text.startswith("#!") else 0o644)


def noting(note, before=""):
    """A bot's source. It runs `before`, and gives the expression `note` with every action."""
    return f"""import json, os, sys
{before}
for message in map(json.loads, sys.stdin):
    if "id" in message:
        action = message.get("legal", [0])[-1]
        print(json.dumps(dict(id=message["id"], action=action, note=str({note}))), flush=True)
"""


def league(folder, mine, matches=2, **settings):
    bots = {"mine": mine, "greedy": "builtin:greedy"} | settings.pop("others", {})
    return write_config(folder, bots, [DUO | {"matches_per_bot": matches}], **settings)


def notes(source, bot="mine"):
    """By version, in order of play: all that the bot has noted."""
    found = {}
    for record in exported(source, "--format", "records"):
        for index, note in record["play"]["notes"].items():
            seat = record["play"]["seats"][int(index)]
            if record["spec"]["bots"][seat] == bot:
                found.setdefault(record["spec"]["versions"][seat], set()).add(note)
    return found


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True)


def commit(folder, files):
    write(folder, files)
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "A version")


def played(folder, bot, *flags, **settings):
    """The version that a BOT plays as, and what it notes."""
    record = tempfile.NamedTemporaryFile(suffix=".json")  # noqa: SIM115
    flags = ["--option", "variant=duo", "--save", record.name, *flags]
    result = match_result("blokus", bot, "builtin:greedy", *flags, cwd=folder, **settings)
    assert result["faults"] == []
    ((label, (note,)),) = notes(record.name, result["bots"][0]).items()
    return label, note


def contents(folder):
    """All that is below a folder, but for Python's bytecode."""
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in paths}
