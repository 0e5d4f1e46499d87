"""Writes the config that entrants practice with.

Only the keys that are listed here are copied, so no secret gets into it.
"""

from typing import Any

import yaml
from msgspec.structs import asdict

from harness.config.formats import FORMAT_KEYS
from harness.config.params import format_values
from harness.config.settings import SUBMISSIONS, Config, Division
from harness.match.records import Clocks, TimeOdds
from harness.text import counted, printable

_HOW_TO_USE = """\
# The rules of the contest. With this file saved as rules.yaml, try what you will hand in:
#   harness check-bot bot.zip --config rules.yaml
"""


def handout(config: Config) -> str:
    """Return a contest's games, clocks, limits, house bots and points as YAML."""
    bots = _house_bots(config)
    resources = config.resources
    contest = config.contest
    keys = {
        "name": config.name,
        "submissions": {
            "dependencies": bool(config.submissions and config.submissions.dependencies)
        },
        "sandbox": config.sandbox,
        "time": _times(asdict(config.clocks)),
        "memory": _size(resources.memory),
        "cores": resources.cores,
        "bench_after": config.bench_after,
        "bots": bots,
        "divisions": [_division(each, config.clocks, bots) for each in config.divisions],
        "overall": contest.overall,
        "thresholds": [
            asdict(each) | {"share": f"{each.share * 100:g}%"}
            for each in contest.thresholds
            if each.beats in bots
        ],
    }
    notes = [
        f"{each.name} starts from {counted(len(each.book.openings), 'opening')} that are not here."
        for each in config.divisions
        if each.book
    ]
    notes += [
        f"{each.points:g} points are for {each.share * 100:g}% in {each.division} "
        "against a bot that is not here."
        for each in contest.thresholds
        if each.beats not in bots
    ]
    given = {key: value for key, value in keys.items() if value not in ({}, [])}
    text = yaml.safe_dump(given, allow_unicode=True, sort_keys=False, default_flow_style=None)
    return _HOW_TO_USE + "".join(f"# {printable(note)}\n" for note in notes) + text


def _house_bots(config: Config) -> dict[str, Any]:
    """Describe the config's house bots, which are the only ones that every entrant has too."""
    described: dict[str, Any] = {}
    for name, bot in config.bots.items():
        if bot.version:
            continue
        manifest = bot.read().manifest
        if manifest.kind != "builtin":
            continue
        command = f"builtin:{' '.join(manifest.command)}"
        if manifest.values:
            command += f"@{format_values(manifest.values)}"
        if manifest.time:
            described[name] = {"command": command, "time": _times(manifest.time)}
        else:
            described[name] = command
    return described


def _division(division: Division, clocks: Clocks, bots: dict[str, Any]) -> dict[str, Any]:
    conditions = division.conditions

    def public(names: tuple[str, ...]) -> list[str]:
        # Any other name is an entrant's, or that of a bot which the entrants do not have.
        return list(dict.fromkeys(name if name in bots else SUBMISSIONS for name in names))

    keys = {
        "name": division.name,
        "game": conditions.game,
        "players": conditions.players,
        "options": conditions.options,
        "time": _times(asdict(conditions.clocks)) if conditions.clocks != clocks else None,
        "format": division.format,
        "matches_per_bot": division.matches_per_bot,
        **{key: getattr(division, key) for key in FORMAT_KEYS[division.format]},
        "bots": public(division.bots),
    }
    if division.format == "gauntlet":
        keys["challengers"] = public(division.challengers)
    if division.qualify:
        keys["qualify"] = {"from": list(division.qualify.sources), "top": division.qualify.top}
    return {key: value for key, value in keys.items() if value}


def _times(clocks: TimeOdds) -> dict[str, str]:
    return {
        key.removesuffix("_ms"): f"{ms}ms" if ms % 1000 else f"{ms // 1000}s"
        for key, ms in clocks.items()
    }


def _size(memory: int | None) -> str:
    if memory is None:
        return "none"
    return f"{memory / 1024:.10f}KB" if memory % (1 << 20) else f"{memory >> 20}MB"
