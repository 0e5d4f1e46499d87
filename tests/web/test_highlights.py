from types import SimpleNamespace

from harness.match.records import NO_SETUP, Fault
from harness.storage.rows import Entrant, StoredMatch
from harness.web.highlights import highlights

INTERVALS = {"top": (3, 4), "near": (2.5, 3.5), "middle": (1, 2), "bottom": (-2, -1)}
ENTRANTS = {bot: Entrant(number, bot, "1") for number, bot in enumerate([*INTERVALS, "old"])}


def found_in(*results, most=3):
    """Each result is a winner, a loser, and the kind of the loser's fault if it had one."""
    division = SimpleNamespace(entrants=list(ENTRANTS.values()))
    matches = [
        StoredMatch(
            *(number, division, 0, 0, "", [ENTRANTS[winner], ENTRANTS[loser]], (1, 0), (1, 2)),
            *(tuple(Fault(1, loser, kind, "", 1) for kind in kinds), "", NO_SETUP),
        )
        for number, (winner, loser, *kinds) in enumerate(results, 1)
    ]
    store = SimpleNamespace(matches=lambda *_, **__: reversed(matches))
    standings = [
        SimpleNamespace(bot=bot, version="1", strength_interval=interval)
        for bot, interval in INTERVALS.items()
    ]
    return highlights(store, division, SimpleNamespace(standings=standings), most, most)


def ids(matches):
    return [match.id for match in matches]


def test_an_upset_is_a_clean_win_over_a_clearly_stronger_bot():
    found = found_in(
        ("middle", "top"),
        ("bottom", "top"),
        ("near", "top"),
        ("top", "bottom"),
        ("bottom", "top", "crash"),
        ("old", "top"),
    )
    assert ids(found.upsets) == [2, 1]


def test_only_the_greatest_upsets_are_kept():
    found = found_in(("bottom", "top"), ("middle", "near"), ("middle", "top"), most=2)
    assert ids(found.upsets) == [1, 3]


def test_one_bots_many_faults_do_not_crowd_out_anothers():
    found = found_in(("top", "near", "timeout"), *[("top", "bottom", "crash")] * 5)
    assert ids(found.faults) == [6, 1, 5]
    assert ids(found.by_bot["bottom"].faults) == [6, 5, 4]


def test_a_bot_in_two_seats_lists_the_match_once():
    assert ids(found_in(("top", "near"), ("top", "top")).by_bot["top"].latest) == [2, 1]
