import pytest
from msgspec.structs import replace

from harness.match.replay import ReplayError, steps, verify
from tests.support.matches import FakePlayer, house, lines_by_seat, play


@pytest.fixture
def played():
    greedy = house("greedy")
    quitter = FakePlayer(lambda m: b"bye" if m["id"] == 9 else greedy.respond(m), micros=1_200_000)
    channels = [house("greedy"), quitter, house("random")]
    return play("modern_art", channels), channels


def test_a_match_with_a_fault_and_overruns_gives_the_same_messages(played):
    record, channels = played
    again = lines_by_seat(record)
    assert again == [channel.lines for channel in channels]
    (fault,) = record.result.faults
    stand_ins = [step.decision for step in steps(record) if step.by_stand_in]
    assert stand_ins[0] == fault.decision


@pytest.mark.parametrize(
    "tamper, complaint",
    [
        (lambda r: replace(r, result=replace(r.result, scores=(1, 2, 3))), "scores"),
        (lambda r: replace(r, result=replace(r.result, ranks=(1, 1, 1))), "ranks"),
        (lambda r: replace(r, result=replace(r.result, ranks=(1,))), "do not fit"),
        (lambda r: replace(r, spec=replace(r.spec, seed="other")), "decision"),
        (lambda r: r.play.actions.__setitem__(0, {"type": "pass"}) or r, "decision 1 is illegal"),
        (lambda r: r.play.micros.__setitem__(0, 10**8) or r, "decision 1 is timeout"),
        (lambda r: r.play.seats.__setitem__(0, 2) or r, "decision 1 .* seat 0's"),
        (
            lambda r: replace(
                r, spec=replace(r.spec, conditions=replace(r.spec.conditions, rules_version=9))
            ),
            "version 9 of the rules",
        ),
    ],
)
def test_a_changed_record_does_not_verify(played, tamper, complaint):
    with pytest.raises(ReplayError, match=complaint):
        verify(tamper(played[0]))
