import pytest

from harness.games import IllegalAction
from harness.match.records import Clocks
from harness.match.referee import Referee, rank_seats
from tests.support.matches import FakePlayer, house, play, spec_for


def bot(start=None, fail_at=None, **extra):
    def respond(message):
        reply = {"id": message.get("id"), **extra}
        if message["type"] == "start":
            return reply | (start or {})
        return reply | {"action": "zz" if reply["id"] == fail_at else message.get("legal", [0])[0]}

    return FakePlayer(respond)


@pytest.mark.parametrize(
    "scores, forfeited, ranks",
    [
        ([61, 38, 84, 60], [], (2, 4, 1, 3)),
        ([5, 5, 1], [], (1, 1, 3)),
        ([9, 1, 8, 2], [0, 2], (3, 2, 3, 1)),
        ([3, 1], [0, 1], (1, 1)),
    ],
)
def test_ranks(scores, forfeited, ranks):
    assert rank_seats(scores, forfeited) == ranks


def test_ids_count_from_one_and_end_has_none():
    channel = bot()
    record = play("blokus", [channel, house("random")])
    *asked, end = channel.messages
    assert [message["id"] for message in asked] == list(range(1, len(asked) + 1))
    assert "id" not in end
    assert (tuple(end["scores"]), tuple(end["ranks"])) == (
        record.result.scores,
        record.result.ranks,
    )


def test_omitted_parts_are_not_sent():
    channel = bot(start={"omit": ["events", "view", "gossip"]})
    play("modern_art", [channel, bot(), bot()])
    assert list(channel.messages[1]) == ["type", "id", "move_ms", "bank_ms", "turn", "legal"]
    assert list(channel.messages[-1]) == ["type", "scores", "ranks"]


def test_notes_are_kept_and_never_passed_on():
    other = bot()
    record = play("blokus", [bot(note="my plan"), other])
    assert record.play.notes[0] == "my plan"
    assert 1 not in record.play.notes
    assert b"my plan" not in b"".join(other.lines)


def test_only_overruns_draw_on_the_bank():
    slow, quick = bot(), bot()
    slow.micros, quick.micros = 130_000, 1
    play("blokus", [slow, quick], clocks=Clocks(move_ms=100, bank_ms=5000))
    assert [message["bank_ms"] for message in slow.messages[1:4]] == [5000, 4970, 4940]
    assert {message["bank_ms"] for message in quick.messages[:-1]} == {5000}


@pytest.mark.parametrize("game", ["blokus", "modern_art"])
def test_a_forfeit_is_last_told_to_the_others_and_finished_by_a_seeded_stand_in(game):
    def run():
        channels = [bot(), bot(fail_at=3), bot()]
        return play(game, channels), channels

    record, channels = run()
    (fault,) = record.result.faults
    assert (fault.seat, fault.kind, record.result.ranks[1]) == (1, "illegal", 3)
    assert record.play.seats[fault.decision - 1] == 1
    assert record.play.seats.count(1) > 5
    assert len(channels[1].lines) == 3
    events = [event for message in channels[0].messages for event in message.get("events", ())]
    assert events.count({"type": "forfeit", "seat": 1}) == 1
    assert run()[0] == record


def test_identical_bots_that_score_alike_share_the_rank():
    records = [
        play("blokus", [house("greedy"), house("greedy")], seed, variant="duo")
        for seed in range(60)
    ]
    ties = [r.result.ranks for r in records if r.result.scores[0] == r.result.scores[1]]
    assert ties
    assert set(ties) == {(1, 1)}


def test_stepping_the_referee_gives_the_match_that_players_would():
    referee = Referee(spec_for("modern_art", 3))
    for seat in range(3):
        referee.admit(seat)
    while (seat := referee.to_act()) is not None:
        legal = referee.act_message(seat).legal
        with pytest.raises(IllegalAction):
            referee.apply(seat, "nonsense")
        referee.apply(seat, legal[0])
    assert referee.record() == play("modern_art", [bot(), bot(), bot()])
