"""One match between bot processes. Every pool plays through this."""

from collections.abc import Mapping

from harness.games import find_game
from harness.processes.bot_process import BotProcess
from harness.processes.program import Program
from harness.processes.supervisor import Supervisor
from harness.records import MatchRecord, MatchSpec
from harness.referee.channel import Channel
from harness.referee.match import Referee


def run_match(
    spec: MatchSpec,
    programs: Mapping[str, Program],
    supervisor: Supervisor,
    guests: Mapping[int, Channel] | None = None,
) -> MatchRecord:
    """`guests` are the seats that no process holds, such as a person's."""
    secret_deal = spec.seed if find_game(spec.conditions.game).secret_deals else None
    seated: dict[int, BotProcess] = {}

    def connect(seat: int) -> Channel:
        if guests and seat in guests:
            return guests[seat]
        program = programs[spec.bots[seat]]
        if seated.pop(seat, None):
            supervisor.cancel_reuse(program)
        seated[seat] = supervisor.seat(program, secret_deal)
        return seated[seat]

    record = Referee(spec, connect).run()
    supervisor.release(seated.values())
    for seat in range(len(spec.bots)):
        record.play.logs.append(seated[seat].pipes.log.take() if seat in seated else "")
    return record
