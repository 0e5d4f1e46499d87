"""What a release promises, observed only through its commands and its public Python names.

These functions, run against a release, wrote the files in its folder under tests/data/.
"""

import csv
import inspect
import io
import json
import sys
from importlib import import_module

from tests.support.cli import exported, harness, match_result, write_config

LAST_MOVE_BOT = """\
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if len(sys.argv) > 1:
        with open(sys.argv[1], "a") as seen:
            seen.write(line)
    if "id" in message:
        reply = {"id": message["id"], "action": message.get("legal", [None])[-1]}
        if message["id"] == 5 and "cheat" in sys.argv:
            reply["action"] = "nonsense"
        print(json.dumps(reply), flush=True)
"""

# A game, its options, and the seats. `log` writes down its messages; `cheat` also forfeits.
MATCHES = {
    "duo": ("blokus", ["variant=duo", "opening=2"], ["log", "log"]),
    "classic-3p": ("blokus", ["scoring=advanced"], ["log", "cheat", "builtin:random"]),
    "art-3p": ("modern_art", [], ["log", "builtin:greedy", "log"]),
    "art-5p": (
        "modern_art",
        ["deck=boxed", "double_payment=split"],
        ["builtin:random", "log", "cheat", "builtin:bold", "builtin:collector"],
    ),
}


def messages(folder, name):
    """Every line that the match's logging seats were sent, by seat."""
    game, options, seats = MATCHES[name]
    (folder / "bot.py").write_text(LAST_MOVE_BOT)
    logs = {str(n): folder / f"{n}.log" for n, kind in enumerate(seats) if ":" not in kind}
    bots = [k if ":" in k else f"bot.py '{logs[str(n)]}' {k}" for n, k in enumerate(seats)]
    flags = [word for option in options for word in ("--option", option)]
    harness("match", game, *bots, *flags, "--seed", 7, "--move-time", "60s", cwd=folder)
    return {seat: path.read_text().splitlines() for seat, path in logs.items()}


def round_robin_deals(folder):
    """Full blocks, sampled blocks and copies, under default and changed clocks and options."""
    names = ["a", "b", "c", "d", "e", "f", "ÿ 棋"]
    divisions = [
        {"game": "blokus", "players": 2, "options": {"variant": "duo", "opening": 1}},
        {"game": "blokus", "players": 4, "time": {"move": "2s", "bank": "9s", "startup": "30s"}},
        {"game": "blokus", "players": 3, "bots": names[:2], "matches_per_bot": 12},
        {"game": "modern_art", "players": 3, "bots": names[:4], "matches_per_bot": 10},
        {"game": "modern_art", "players": 5, "bots": names[:3], "options": {"deck": "boxed"}},
    ]
    for division in divisions[1:3]:
        division["options"] = {"opening": 0}
    divisions = [{"matches_per_bot": 2} | division for division in divisions]
    config = write_config(folder, dict.fromkeys(names, "builtin:random"), divisions, seed="pin")
    harness("tournament", config)
    fields = ("division", "block", "deal", "rotation", "seed", "bots", "scores")
    return [[match[field] for field in fields] for match in exported(config)]


def version_labels(folder):
    """One bot of each kind that a config can describe."""
    engine = "import sys\nfor line in sys.stdin: print('= a1\\n', flush=True)\n"
    files = {
        "lone.py": LAST_MOVE_BOT,
        "with space.py": LAST_MOVE_BOT,
        "engine.py": engine,
        "program": f"#!/usr/bin/env python3\n{LAST_MOVE_BOT}",
        "own/bot.yaml": "command: bot.py\n",
        "own/bot.py": LAST_MOVE_BOT,
        "own/data/weights.json": "[1, 2]\n",
        "own/data/ÿ.txt": "",
        "own/.settings": "",
        "own/debug.log": "",
        "own/node_modules/x/index.js": "",
        "built/bot.yaml": "command: python3 made\nbuild: cp source.txt made\n",
        "built/source.txt": LAST_MOVE_BOT,
        "listed/bot.py": LAST_MOVE_BOT,
        "listed/book.txt": "a1\n",
        "listed/learned.json": "{}\n",
        "plain/bot.py": LAST_MOVE_BOT,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755 if text.startswith("#!") else 0o644)
    bots = {
        "script": "lone.py",
        "spaced": "with space.py",
        "interpreted": "python3 -u lone.py",
        "absolute": f"python3 '{folder}/lone.py'",
        "shell": "cd plain && python3 bot.py 2>/dev/null",
        "program": "./program",
        "env": {"command": "lone.py", "env": {"B": "2", "A": "1"}},
        "manifest": "own",
        "dir": {"command": ["python3", "bot.py"], "dir": "plain"},
        "built": "built",
        "files": {"command": "bot.py", "dir": "listed", "files": ["bot.py", "*.txt"]},
        "label": {"command": "lone.py", "version": "1.10"},
        "gtp": "gtp:engine.py",
        "random": "builtin:random",
        "greedy": "builtin:greedy",
        "expander": "builtin:expander",
    }
    division = {"game": "blokus", "players": 2, "options": {"variant": "duo"}}
    config = write_config(folder, bots, [division | {"format": "knockout", "matches_per_bot": 1}])
    harness("tournament", config)
    return {
        bot: version
        for match in exported(config)
        for bot, version in zip(match["bots"], match["versions"], strict=True)
    }


def commands():
    """Each command's arguments in order, and its flags with their choices and defaults."""
    import click

    from harness.cli import cli

    context, found = click.Context(cli), {}
    for name in cli.list_commands(context):
        found[name] = {"arguments": [], "flags": {}}
        for parameter in cli.get_command(context, name).params:
            info = parameter.to_info_dict()
            if info["param_type_name"] == "argument":
                found[name]["arguments"].append(info["nargs"])
                continue
            described = {key: info[key] for key in ("is_flag", "multiple", "default")}
            described["choices"] = dict.fromkeys(info["type"].get("choices", ()), True)
            found[name]["flags"] |= dict.fromkeys(info["opts"], described)
    return json.loads(json.dumps(found, default=lambda _: None))


def fields(value, path=""):
    """The path and type of everything in a JSON value, such as `.divisions[].name:str`."""
    if isinstance(value, dict):
        return {field for key in value for field in fields(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")}
    kind = "number" if type(value) in (int, float) else type(value).__name__
    return set() if value is None else {f"{path}:{kind}"}


def output_fields(config):
    """The fields of each JSON output, and the columns of each CSV one."""

    def lines(*args):
        return [json.loads(line) for line in harness(*args).stdout.splitlines()]

    def whole(*args):
        return json.loads(harness(*args).stdout)

    def columns(command):
        return next(csv.reader(io.StringIO(harness(command, config, "--format", "csv").stdout)))

    duo = ["--option", "variant=duo", "--seed", 1]
    pair = ["builtin:blocker", "builtin:greedy", "--game", "blokus", "--max-matches", 48]
    pair += ["--against", "builtin:expander"]  # It must end undecided, to fill every field.
    outputs = {
        "leaderboard": whole("leaderboard", config, "--format", "json", "--all"),
        "stats": whole("stats", config, "--format", "json"),
        "matches": lines("matches", config, "--format", "jsonl"),
        "export": lines("export", config),
        "records": lines("export", config, "--format", "records"),
        "match": match_result("blokus", "builtin:greedy", f"{sys.executable} -c 1/0", *duo),
        "compare": whole("compare", *pair, *duo, "--json"),
    }
    return {
        "json": {name: sorted(fields(output)) for name, output in outputs.items()},
        "csv": {command: columns(command) for command in ("leaderboard", "stats")},
    }


def config_keys():
    """Every key of a config and of a bot.yaml, as a path."""

    def keys(schema, path):
        for name, inner in schema.get("properties", {}).items():
            yield f"{path}.{name}"
            yield from keys(inner, f"{path}.{name}")
        nested = [schema.get("items"), schema.get("additionalProperties"), *schema.get("anyOf", ())]
        for inner in filter(lambda inner: isinstance(inner, dict), nested):
            yield from keys(inner, path)

    schemas = json.loads(harness("schema").stdout)
    return sorted({key for name in ("config", "bot") for key in keys(schemas[name], name)})


def parameters(dotted):
    """The parameters of a public name such as `harness.sdk:Bot.act`; None if it takes none."""
    module, _, path = dotted.partition(":")
    value = import_module(module)
    for name in path.split("."):
        value = getattr(value, name)
    if not (inspect.isfunction(value) or inspect.isclass(value)):
        return None
    try:
        return list(inspect.signature(value).parameters)
    except ValueError:
        return None
