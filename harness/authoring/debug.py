"""Asks a bot the questions of a stored match again."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from typing import NamedTuple

from msgspec.structs import replace

from harness.authoring.trials import on_match_cores
from harness.errors import UsageError
from harness.games import Action, IllegalAction
from harness.match.protocol import BotFault, encode, read_reply
from harness.match.records import MatchRecord
from harness.match.replay import messages, steps
from harness.processes.bot_process import Program, ResourceLimits
from harness.processes.supervisor import Supervisor

_NO_CLOCK_MICROS = 10**15


class Rerun(NamedTuple):
    """Which of a match's decisions to ask for again."""

    record: MatchRecord
    seat: int | None
    until: int | None
    on_clock: bool = False


class RerunDecision(NamedTuple):
    decision: int
    then: Action = None  # None where the bot faulted in the stored match.
    now: Action = None
    note: str | None = None
    fault: BotFault | None = None
    micros: int = 0  # How long the reply took, now and in the match.
    micros_then: int = 0


def choose_seat(record: MatchRecord, seat: int | None, bot: str | None) -> int:
    """Choose the seat that was asked for, or else the one that can be meant."""
    bots = record.spec.bots
    candidates = [each for each, name in enumerate(bots) if bot in (None, name)]
    faulted = [fault.seat for fault in record.result.faults if fault.seat in candidates]
    if seat is None and len(likely := faulted or candidates) == 1:
        return likely[0]
    if seat is None or seat >= len(bots):
        seats = ", ".join(f"{each} ({name})" for each, name in enumerate(bots))
        raise UsageError(f"choose a --seat: {seats}")
    return seat


def lines_until(
    record: MatchRecord, seat: int, until: int | None
) -> list[tuple[bytes, int | None]]:
    """The lines that a seat was sent, up to that decision, each with its decision."""
    lines = [
        (encode(sent.message), sent.decision) for sent in messages(record) if sent.seat == seat
    ]
    if until is None:
        return lines
    return [
        (line, decision) for line, decision in lines if decision is not None and decision <= until
    ]


def last_decision(lines: Iterable[tuple[bytes, int | None]]) -> int:
    """The last decision among a seat's lines, or 0 if they hold none."""
    return max((decision or 0 for _, decision in lines), default=0)


def rerun_decisions(
    rerun: Rerun, program: Program, resources: ResourceLimits, on_stderr: Callable[[bytes], None]
) -> Iterator[RerunDecision]:
    """Put a seat's messages to a bot again. The match goes on as stored, whatever it answers."""
    record, seat, until, on_clock = rerun
    assert seat is not None
    lines, startup_ms = lines_until(record, seat, until), record.spec.clocks_of(seat).startup_ms
    faulted_at = {fault.decision for fault in record.result.faults if fault.seat == seat}
    before = {step.decision + 1: step.state.copy() for step in steps(record)}
    resources = replace(resources, memory=resources.memory if on_clock else None, reuse=False)
    with (
        on_match_cores(resources.cores) if on_clock else nullcontext(),
        Supervisor(resources) as supervisor,
    ):
        decision: int | None = 0
        try:
            process = supervisor.seat(program)
            process.pipes.log.listener = on_stderr
            for line, decision in lines:
                if decision is None:
                    process.send_last(line, reuse=False)
                    break
                message = json.loads(line)
                limit_ms = message["move_ms"] + message["bank_ms"] if decision else startup_ms
                answer, micros = process.exchange(
                    line, limit_ms * 1000 if on_clock else _NO_CLOCK_MICROS
                )
                reply = read_reply(answer, message["id"], needs_action=decision > 0)
                if not decision:
                    continue
                then = None if decision in faulted_at else record.play.actions[decision - 1]
                note = None if reply.note is None else reply.note_text()
                try:
                    now, illegal = before[decision].apply(seat, reply.action), None
                except IllegalAction as reason:
                    now, illegal = reply.action, BotFault.illegal(reply.action, reason, answer)
                micros_then = record.play.micros[decision - 1]
                yield RerunDecision(decision, then, now, note, illegal, micros, micros_then)
        except BotFault as fault:
            yield RerunDecision(decision or 0, fault=fault)
