"""`harness stats --bot`, checked against what the matches themselves say."""

import csv
import json
from statistics import fmean

import pytest

import harness as api
from tests.support.cli import harness, house_bots, write_config


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    divisions = [
        {"name": game, "game": game, "players": 3, "matches_per_bot": 9}
        for game in ("blokus", "modern_art")
    ]
    bots = house_bots("random", "greedy", "bold", "blocker")
    path = write_config(tmp_path_factory.mktemp("review"), bots, divisions)
    harness("tournament", path)
    return path


def tables(config, division):
    output = harness("stats", config, "--bot", "random", "--division", division, "--format", "json")
    return json.loads(output.stdout)["divisions"][0]


def test_profits_add_up_to_the_scores(config):
    found, rows = tables(config, "modern_art"), api.open_results(config).rows(division="modern_art")
    for table in ("profit_by_round", "profit_by_auction", "profit_by_round_and_auction"):
        for prefix, is_own in (("", True), ("field_", False)):
            total = sum(r[f"{prefix}as_buyer"] + r[f"{prefix}as_seller"] for r in found[table])
            scores = [row["score"] for row in rows if (row["bot"] == "random") == is_own]
            assert 100 + total == pytest.approx(fmean(scores))


def test_the_worst_purchases_name_the_decision_that_paid(config):
    worst = tables(config, "modern_art")["worst_purchases"]
    losses = [row["loss"] for row in worst]
    assert (len(losses), losses) == (10, sorted(losses, reverse=True))
    for row in worst:
        decision = api.open_results(config).match(row["match"]).decisions()[row["decision"] - 1]
        assert decision.bot == "random"
        assert decision.action.get("amount", decision.view["lot"]["price"]) == row["price"]


def test_blokus_by_seat_opponent_and_piece(config):
    found, results = tables(config, "blokus"), api.open_results(config)
    own = results.rows(bot="random", division="blokus")
    for row in found["by_seat"]:
        assert row["mean_place"] == fmean(r["place"] for r in own if r["seat"] == row["seat"])
    for row in results.statistics("blokus")["head_to_head"]:
        if row.pop("bot") == "random":
            assert any(row.items() <= each.items() for each in found["by_opponent"])
    squares_left = sum(int(row["piece"][-1]) * row["share"] for row in found["pieces_left"])
    assert 89 - squares_left == pytest.approx(fmean(row["score"] for row in own))
    assert sum(row["share"] for row in found["blocked"]) == pytest.approx(1)


def test_as_text_and_csv_and_for_a_stranger(config):
    said = harness("stats", config, "--bot", "bold").stdout
    assert "modern_art: its worst purchases" in said
    assert "blokus" not in said
    lines = harness("stats", config, "--bot", "greedy", "--format", "csv").stdout.splitlines()
    assert {"by_seat", "pieces_left", "profit_by_round"} < {
        r["table"] for r in csv.DictReader(lines)
    }
    assert "did you mean bold?" in harness("stats", config, "--bot", "bolt", status=2).stderr
