"""Times `harness report` on a large store: python -m benchmarks.report [--matches N] [--bots N]

Playing 100,000 matches would take long, so a short real tournament is played and its deals are
stored over and over under many bots' names. Each of those bots repeats one house bot's play.
"""

import argparse
import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from harness.match.records import MatchSpec, PackedMatch, pack
from harness.storage.ratings import Tally
from harness.storage.rows import Entrant, StoredDivision
from harness.storage.store import Store, read_store
from harness.storage.writer import Writer, write_store

HARNESS = [sys.executable, "-m", "harness"]
DIVISIONS = [
    {"game": "blokus", "players": 4, "matches_per_bot": 48},
    {"game": "modern_art", "players": 4, "matches_per_bot": 48},
]
HOUSE = ["random", "greedy", "expander", "blocker", "cautious", "bold"]
# Plays at random, but now and then exits, so that the report has faults to show.
FLAKY = """
import json, random, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        random.seed(message["seed"])
    if "id" in message:
        if random.random() < 0.005:
            sys.exit(1)
        action = random.choice(message.get("legal", [None]))
        print(json.dumps({"id": message["id"], "action": action}), flush=True)
"""
# TrueSkill would take over a minute for all the matches, and the report only reads its results.
RATED_MATCHES = 4000

Deal = list[tuple[MatchSpec, PackedMatch]]  # By rotation.


def play_sample(folder: Path) -> Path:
    (folder / "flaky.py").write_text(FLAKY)
    bots = {name: f"builtin:{name}" for name in HOUSE} | {"flaky": "flaky.py"}
    config = folder / "league.yaml"
    config.write_text(json.dumps({"seed": 1, "bots": bots, "divisions": DIVISIONS}))
    subprocess.run([*HARNESS, "tournament", config], check=True, capture_output=True)
    return config


def deals_of(sample: Store, division: StoredDivision) -> list[Deal]:
    deals: dict[int, Deal] = {}
    for match in sample.matches(division):
        deals.setdefault(match.deal, []).append((match.spec, pack(sample.record(match))))
    return list(deals.values())


def repeat(writer: Writer, played: StoredDivision, deals: list[Deal], matches: int, bots: int):
    chance = random.Random(played.id)
    division = replace(played, entrants=[])
    writer.save_division(division)
    rated, unrated = Tally(division.trueskill), Tally(None)
    copies = defaultdict(list)
    for number in range(bots):
        entrant = Entrant(number, f"bot-{number:02}", "1")
        rated.reset(entrant)
        division.entrants.append(entrant)
        writer.save_entrant(division, entrant)
        copies[played.entrants[number % len(played.entrants)].bot].append(entrant)
    players = division.conditions.players
    for position in range(matches // players):
        rotations = chance.choice(deals)
        cast = {bot: chance.choice(copies[bot]) for bot in rotations[0][0].bots}
        stored = []
        for spec, match in rotations:
            entrants, result = [cast[bot] for bot in spec.bots], match.result
            faults = tuple(replace(fault, bot=cast[fault.bot].bot) for fault in result.faults)
            tally = rated if position * players < RATED_MATCHES else unrated
            writer.save_ratings(division, tally.add(entrants, result.scores, result.ranks, faults))
            # A signature of its own, so that the match does not count as a repeat.
            again = PackedMatch(replace(result, faults=faults), chance.getrandbits(62), match.play)
            stored.append((tuple(entrant.number for entrant in entrants), spec, again))
        writer.save_deal(division, 0, position, stored)
    writer.commit()


def timed(command: list) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    started, used = time.perf_counter(), cpu()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started, cpu() - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=100_000)
    parser.add_argument("--bots", type=int, default=50)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="Work in this new folder, and leave it there.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary, "work")
        folder.mkdir()
        config, database = play_sample(folder), folder / "large.db"
        with read_store(config.with_suffix(".db")) as sample, write_store(database) as writer:
            print(f"Played {sample.last_match_id()} matches, to be repeated")
            for division in sample.divisions:
                share = arguments.matches // len(sample.divisions)
                repeat(writer, division, deals_of(sample, division), share, arguments.bots)
            stored = writer.last_match_id()
        site = folder / "site"
        command = [*HARNESS, "report", config, "--database", database, "--output", site]
        clock, cpu = zip(*(timed(command) for _ in range(arguments.runs)), strict=True)
        files = [path for path in site.rglob("*") if path.is_file()]
        print(
            f"{stored:,} matches, {arguments.bots} bots: {statistics.median(clock):.1f} s, "
            f"{statistics.median(cpu):.1f} s of CPU (medians of {arguments.runs}); "
            f"{sum(path.stat().st_size for path in files) / 1e6:.1f} MB in {len(files)} files"
        )


if __name__ == "__main__":
    main()
