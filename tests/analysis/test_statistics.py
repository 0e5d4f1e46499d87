"""Every figure of `harness stats`, against values worked out by hand or from the exports."""

import json
from collections import Counter, defaultdict
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest

from harness.analysis import statistics
from harness.match.outcomes import Outcomes
from harness.match.records import Clocks, Fault, MatchRecord, MoveLog, Result
from harness.match.replay import all_events
from harness.storage.rows import Entrant
from harness.storage.store import read_store
from tests.support.cli import harness, house_bots, write_config
from tests.support.matches import spec_for
from tests.support.processes import misbehaving

DUO = {"game": "blokus", "options": {"variant": "duo"}, "matches_per_bot": 2}
# Two deals. Bot 0 wins three matches, one of them from seat 1, and ties the other.
OUTCOMES = Outcomes(
    2,
    np.array([[0, 1], [1, 0], [0, 1], [1, 0]]),
    np.array([[1, 2], [2, 1], [1, 2], [1, 1]]),
    np.array([0, 0, 1, 1]),
)


def stats_after_a_run(config):
    harness("tournament", config)
    return json.loads(harness("stats", config, "--format", "json").stdout)["divisions"][0]


def test_head_to_head():
    row, _ = statistics.head_to_head(OUTCOMES, "ab")
    assert row == {"bot": "a", "opponent": "b", "ahead": 3, "tied": 1, "behind": 0, "share": 0.875}


def test_win_rates_and_their_intervals():
    row, _ = statistics.win_rates(OUTCOMES, np.zeros(4, bool), "ab")
    reach = 1.96 * ((3 * 0.125**2 + 0.875**2) / 3 / 2) ** 0.5
    assert list(row.values()) == ["a", 4, 0.875, pytest.approx(0.875 - reach), 1]


def test_seat_advantage_and_its_interval():
    first, second = statistics.seat_advantage(OUTCOMES)
    assert (first["mean_place"], first["advantage"], second["advantage"]) == (1.375, 0.125, -0.125)
    reach = 1.96 * ((2 * 0.125**2 + 0.625**2 + 0.375**2) / 3 / 2) ** 0.5
    assert (first["low"], first["high"]) == (pytest.approx(0.125 - reach), 0.5)


def test_times_include_a_timeout_with_what_was_left_of_the_bank():
    spec = spec_for("blokus", 2, clocks=Clocks(move_ms=150, bank_ms=2000))
    micros = [n * 1000 for n in range(1, 201)] + [0, 0]
    faults = (Fault(0, "", "timeout", "", 201),)
    record = MatchRecord(
        spec, Result((0, 0), (2, 1), faults), MoveLog([0] * 202, [], micros, {}, [])
    )
    match = SimpleNamespace(faults=faults, entrants=[Entrant(n, "", "") for n in (0, 1)])
    (row,) = statistics.move_times([(match, record)], "ab")
    assert list(row.values()) == ["a", 201, 101, 199, 2150 - sum(range(51))]


def test_a_bot_that_always_times_out_is_not_the_quickest(tmp_path):
    bots = {"hangs": misbehaving("hangs"), "greedy": "builtin:greedy"}
    config = write_config(tmp_path, bots, [DUO], time={"move": "400ms", "bank": "100ms"})
    times = {row["bot"]: row["worst_ms"] for row in stats_after_a_run(config)["time"]}
    assert times["hangs"] == 500


def test_nobody_wins_a_match_that_all_forfeit(tmp_path):
    config = write_config(tmp_path, dict.fromkeys("ab", misbehaving("exits_at_once")), [DUO])
    assert [row["win_rate"] for row in stats_after_a_run(config)["wins"]] == [0, 0]


def replayed(config):
    with read_store(config.with_suffix(".db")) as store:
        return [(match.bots, all_events(store.record(match))) for match in store.matches()]


def test_modern_art_play_and_payments(tmp_path):
    bots = house_bots("bold", "cautious", "collector", "random")
    config = write_config(
        tmp_path, bots, [{"game": "modern_art", "players": 3, "matches_per_bot": 9}]
    )
    stats = stats_after_a_run(config)
    paid, bought, spent = defaultdict(list), Counter(), Counter()
    for seated, events in replayed(config):
        for seat, bot in enumerate(seated):
            sales = [e for e in events if e["type"] == "sale" and e["buyer"] == seat]
            bought[bot] += sum(sale["count"] for sale in sales) / 9
            spent[bot] += sum(sale["price"] for sale in sales) / 9
            for other in {0, 1, 2} - {seat}:
                paid[bot, seated[other]].append(sum(sale["received"][other] for sale in sales))
    assert {row["bot"]: row["paintings_bought"] for row in stats["play"]} == pytest.approx(bought)
    assert {row["bot"]: row["spent"] for row in stats["play"]} == pytest.approx(spent)
    assert len(stats["payments"]) == 12
    for row in stats["payments"]:
        payer, payee = row["bot"], row["pays"]
        rest = [amount for other in bots.keys() - {payer, payee} for amount in paid[payer, other]]
        assert row["per_match"] == pytest.approx(fmean(paid[payer, payee]))
        assert row["versus_others"] == pytest.approx(row["per_match"] / fmean(rest))


def test_blokus_play(tmp_path):
    bots = {"strong": "builtin:strong --effort 1", "small": misbehaving("plays_small")}
    config = write_config(tmp_path, bots, [{"game": "blokus", "players": 2, "matches_per_bot": 4}])
    stats = stats_after_a_run(config)
    pieces = defaultdict(list)
    for seated, events in replayed(config):
        for color, count in Counter(e["color"] for e in events if "move" in e).items():
            pieces[seated[color % 2]].append(count)
    placed_all = {bot: fmean(count == 21 for count in own) for bot, own in pieces.items()}
    assert placed_all["strong"] > placed_all["small"] == 0
    rows = {row["bot"]: row for row in stats["play"]}
    assert {bot: row["placed_all"] for bot, row in rows.items()} == pytest.approx(placed_all)
    assert rows["small"]["blocked_after_pieces"] == pytest.approx(fmean(pieces["small"]))
