"""The search for blunders, with its jobs done in this process."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from benchmarks.planted import planted
from harness.api.settings import MatchSettings
from harness.authoring.blunders.findings import totals
from harness.authoring.blunders.playouts import Choices, PlayOut, lead
from harness.authoring.blunders.positions import own_decisions, position_before, state_at
from harness.authoring.blunders.search import Case, Search
from harness.errors import HarnessError, UsageError
from harness.execution.jobs import WorkerDied, Workplace, results_of
from harness.games import Stream, find_game
from harness.games.analyst import Analyst
from harness.games.modern_art import cards
from harness.games.modern_art.analyst import ModernArtAnalyst, shown_shares
from harness.games.modern_art.state import ModernArtState
from harness.match.records import Fault
from harness.match.replay import steps
from harness.reporter import Reporter
from tests.support.matches import house, play


class Here:
    """A pool whose one bot is `strong` with no search. It does the jobs last first."""

    def run(self, jobs):
        def seat(program, new):
            player = house("strong", 1)
            player.end = lambda: None
            return player

        for job in reversed(jobs):
            reports = []
            job.run(Workplace(SimpleNamespace(seat=seat), {"strong": None}, reports.append))
            yield job, *reports


def search(record, seat, playouts=200, seed="1"):
    judge = MatchSettings({}).lineup(["builtin:strong"], Reporter())
    case = Case(record, [seat], record.spec.conditions, playouts)
    run = Search([case], judge, seed, Reporter())
    blunders = [finding.blunder for finding in run.run(Here())]
    assert run.playouts <= playouts
    return blunders


def beginning(record, decisions):
    lists = {
        name: getattr(record.play, name)[:decisions] for name in ("seats", "actions", "micros")
    }
    return replace(record, play=replace(record.play, **lists))


def test_it_finds_an_overbid_and_what_that_cost():
    match = planted("modern_art", "overbid", 0)
    worst, *rest = search(beginning(match.record, match.decision + 20), match.seat, 400)
    assert (worst.decision, worst.kind, worst.phase) == (match.decision, "bid too high", "round 1")
    assert worst.played["amount"] == match.meant["amount"] + 50
    assert 35 < worst.loss_interval[0] < worst.loss < worst.loss_interval[1] < 80
    assert all(0 < each.loss_interval[0] < each.loss < worst.loss for each in rest)


def test_it_finds_a_wasted_move_in_blokus():
    match = planted("blokus", "tiny piece", 6)
    found = search(beginning(match.record, match.decision), match.seat)
    assert (found[0].decision, found[0].kind) == (match.decision, "piece too small")
    assert found[0].phase == "opening"


def test_choices_that_differ_only_by_noise_are_not_listed(monkeypatch):
    def noise(self, state, seat, action, stream):
        return [Stream(str(action), stream.below(2**50)).below(100), 0, 0]

    monkeypatch.setattr(ModernArtAnalyst, "play_out", noise)
    record = beginning(play("modern_art", [house("greedy") for _ in range(3)]), 80)
    assert [each for seed in "1234" for each in search(record, 0, seed=seed)] == []


@pytest.mark.parametrize("peeks", [False, True])
def test_other_hidden_cards_leave_the_analysis_as_it_is(monkeypatch, peeks):
    if peeks:  # This shows that the cards which are changed would matter.
        monkeypatch.setattr(ModernArtAnalyst, "redeal", lambda self, state, *_: state.copy())
    bots = ["random", "cautious", "cautious"]
    record = beginning(play("modern_art", list(map(house, bots)), seed=5), 20)
    # Who is asked for a second card depends on the hands, so the match must have no double.
    assert "double" not in str(record.play.actions)
    before = search(record, 0)
    *_, last = steps(record)
    deck = Stream(record.spec.seed, "deal").shuffled(cards.full_deck("rulebook"))
    # Every card that the two rivals still hold changes places with one that was not dealt.
    for seat in (1, 2):
        places = list(range(10 * seat, 10 * seat + 10))
        for card in last.state.hands[seat]:
            held = next(place for place in places if deck[place] == card)
            places.remove(held)
            deck[held], deck[held + 30] = deck[held + 30], deck[held]

    def other_deal(players, options, deal):
        state = ModernArtState(players, options, deck)
        state.start_round(first_seller=0)
        return state

    monkeypatch.setattr(find_game("modern_art"), "new_state", other_deal)
    *_, other = steps(record)
    assert other.state.view(0) == last.state.view(0)
    assert other.state.hands[1:] != last.state.hands[1:]
    assert before
    assert (search(record, 0) == before) != peeks


def test_a_rivals_sealed_bid_is_not_known():
    record = play("modern_art", [house("greedy") for _ in range(3)])
    step = next(s for s in steps(record) if s.state.phase == "sealed" and s.state.lot.sealed_bids)
    position, seat = position_before(record, step.decision + 1), step.state.to_act()[0]

    def losses(rivals_bid):
        history = (*position.setup.history[:-1], {"type": "bid", "amount": rivals_bid})
        changed = replace(position, setup=replace(position.setup, history=history))
        choices = Choices(changed, seat, {"type": "pass"}, {"type": "bid", "amount": 25})
        return PlayOut(choices, "1", range(5)).losses()

    assert losses(1) == losses(60) != [0] * 5


def test_a_new_deal_keeps_all_that_the_seat_knows():
    record = play("modern_art", [house("greedy") for _ in range(4)])
    state = state_at(position_before(record, 120))
    analyst = find_game("modern_art").analyst(4, {})
    dealt = analyst.redeal(state, 2, Stream(1))
    assert dealt.view(2) == state.view(2)
    assert dealt.hands != state.hands
    assert sorted(sum(dealt.hands, [*dealt.deck])) == sorted(sum(state.hands, [*state.deck]))


def test_sealed_bids_and_prices_show_each_rivals_share():
    record = play("modern_art", [house(name) for name in ("cautious", "greedy", "bold")])
    *_, last = steps(record)
    shown = shown_shares(3, record.spec.conditions.options, 0, last.state.events(0))
    for shares, own in zip(shown, (0.45, 0.7, 0.95), strict=True):
        assert len(shares) > 10
        assert all(own - 0.1 < share <= own for share in shares)  # A bid is rounded down.


def test_a_game_with_secrets_must_say_how_to_deal_them():
    game = find_game("modern_art")
    with pytest.raises(UsageError):
        Analyst(game, 3, {}).redeal(game.new_state(3, {}, Stream(1)), 0, Stream(1))


def test_a_budget_that_cannot_try_every_difference_is_refused():
    with pytest.raises(UsageError, match="--playouts"):
        search(play("modern_art", [house("random") for _ in range(3)]), 0, playouts=20)


def test_only_the_bots_own_decisions_count():
    record = play("blokus", [house("greedy"), house("greedy")], variant="duo")
    inherited = position_before(record, 5)
    result = replace(record.result, faults=(Fault(0, "bot0", "crash", "", decision=11),))
    assert own_decisions(replace(record, spec=inherited, result=result), 0) == [5, 7, 9]


def test_losses_are_in_the_lead_and_are_summed_by_phase():
    assert lead([10, 40, 20], 1) == 25
    found = [SimpleNamespace(game="g", phase=p, loss=x) for p, x in [("a", 5), ("b", 4), ("b", 3)]]
    assert totals(found, "phase") == [
        {"game": "g", "phase": "b", "blunders": 2, "loss": 7},
        {"game": "g", "phase": "a", "blunders": 1, "loss": 5},
    ]


def test_a_job_is_done_again_if_its_worker_dies_but_not_for_ever():
    def pool(deaths):
        left = iter(range(deaths))
        return SimpleNamespace(
            run=lambda jobs: [
                (job, WorkerDied() if job == "b" and next(left, None) is not None else job * 2)
                for job in jobs
            ]
        )

    assert list(results_of(pool(3), ["b", "a"])) == [("a", "aa"), ("b", "bb")]
    with pytest.raises(HarnessError):
        list(results_of(pool(100), ["b", "a"]))
