import json
import re

import pytest

from harness.authoring.compare import ComparisonSpec, paired_deals
from tests.support.cli import harness
from tests.support.matches import spec_for
from tests.support.processes import misbehaving

DUO = ["--game", "blokus", "--option", "variant=duo", "--seed", 1]


def compare(*args, **settings):
    result = harness("compare", *args, "--json", **settings)
    return json.loads(result.stdout), result.stderr


def test_both_versions_get_the_same_deals_seats_and_opponents():
    versions, conditions = (
        dict.fromkeys(("new", "old", *"abcd"), "1"),
        spec_for("modern_art", 4).conditions,
    )
    comparison = ComparisonSpec("new", "old", "abcd", versions, conditions, "1", 0.02, 160)
    deals = [deal.specs for deal in paired_deals(comparison)]
    assert len({specs[0].seed for specs in deals}) == 20
    assert len({s[0].bots for s in deals}) > 5
    for specs in deals:
        assert sorted(spec.bots.index("new") for spec in specs[:4]) == [0, 1, 2, 3]
        for new, old in zip(specs[:4], specs[4:], strict=True):
            assert (new.seed, new.rotation) == (old.seed, old.rotation)
            assert " ".join(new.bots).replace("new", "old") == " ".join(old.bots)


def test_better_whatever_the_jobs():
    one, two = (
        compare("builtin:greedy", "builtin:random", *DUO, "--require", "better", "-j", n)[0]
        for n in (1, 2)
    )
    assert one == two
    assert one["verdict"] == "better"
    new, old = one["new_results"], one["old_results"]
    assert new["place_score"] - old["place_score"] == pytest.approx(one["effect"])
    assert new["win_rate"] == pytest.approx(new["place_score"])
    assert new["mean_score"] > 50
    assert 0 < one["interval"][0] < one["effect"] < one["interval"][1]


def test_worse_in_plain_words_and_as_an_exit_status():
    table = ["--game", "modern_art", "--players", 3, "--against", "builtin:bold", "--seed", 1]
    result = harness(
        "compare", "builtin:random", "builtin:greedy", *table, "--require", "not-worse", status=1
    )
    assert "Worse: random is weaker than greedy" in result.stdout
    assert "places lower" in result.stdout


def test_a_bot_equals_itself():
    result, _ = compare("builtin:random", "builtin:random", *DUO, "--require", "not-worse")
    assert (result["verdict"], result["effect"]) == ("equal", 0)


def test_undecided_when_the_budget_is_spent():
    result, _ = compare("builtin:blocker", "builtin:greedy", *DUO, "--max-matches", 30)
    assert (result["verdict"], result["matches"]) == ("undecided", 28)
    needed = compare("builtin:blocker", "builtin:greedy", *DUO)[0]["matches"]
    assert needed / 4 < result["matches_to_decide"] < needed * 4


def test_a_wide_gap_is_expected_to_be_decided_soon():
    early, _ = compare("builtin:random", "builtin:greedy", *DUO, "--max-matches", 40)
    needed = compare("builtin:random", "builtin:greedy", *DUO)[0]["matches"]
    assert needed / 1.5 < early["matches_to_decide"] < needed * 1.5


def test_repeated_deals_count_and_are_warned_of():
    plain = misbehaving("plain", "reuse")
    result, warning = compare(plain, f"{plain} too", *DUO)
    assert (result["verdict"], result["deals"], result["repeated_matches"]) == ("equal", 175, 696)
    assert "`opening`" in warning


def test_a_bot_that_mostly_wins_in_one_fixed_way_is_better():
    result, _ = compare(misbehaving("sometimes_random"), misbehaving("plays_medium"), *DUO)
    assert result["verdict"] == "better"
    assert result["repeated_matches"] > 0


@pytest.mark.parametrize(
    "bots",
    [
        ["builtin:greedy", misbehaving("raises")],
        ["builtin:greedy", misbehaving("raises"), "--max-matches", 4],
        [misbehaving("raises"), "builtin:greedy"],
        ["builtin:greedy", "builtin:random", "--against", misbehaving("raises")],
    ],
)
def test_a_bot_that_faults_match_after_match_leaves_no_verdict(bots):
    result, said = compare(*bots, *DUO, "--require", "better", status=1)
    assert result["verdict"] == "undecided"
    assert re.search("Error: raises faulted in .* in a row.*ZeroDivisionError", said)


def test_fail_on_fault(tmp_path):
    once = f"mkdir once.log && exit 1; exec python3 {misbehaving('plain', 'reuse')}"
    bots = ["builtin:greedy", once, *DUO, "--max-matches", 8, "--fail-on-fault"]
    assert compare(*bots, cwd=tmp_path, status=1)[0]["faults"] == {"once": {"crash": 1}}
    assert compare(*bots, cwd=tmp_path)[0]["faults"] == {}
