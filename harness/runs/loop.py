"""The one loop: it sends a planner's deals out, stores and rates their results, and benches."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from time import monotonic

from harness.errors import HarnessError
from harness.execution.dispatcher import Dispatcher
from harness.execution.pool import Pool
from harness.match.records import PackedMatch
from harness.processes.bot_process import ResourceLimits
from harness.reporter import Reporter
from harness.runs.planner import Deal, Planner
from harness.runs.schedule import Schedule
from harness.runs.seating import rotated
from harness.storage.database import DatabaseGone
from harness.storage.ratings import Tally
from harness.storage.rows import Entrant, Progress
from harness.storage.writer import Writer
from harness.versions.snapshot import Roster

_SAVE_SECONDS = 2.0  # Between savings of the matches that wait for their turn.


class Run:
    """Plays one planner after another, on one pool and into one database."""

    def __init__(
        self,
        pool: Pool,
        roster: Roster,
        resources: ResourceLimits,
        writer: Writer,
        reporter: Reporter,
    ) -> None:
        self.writer, self.reporter, self.resources = writer, reporter, resources
        self.done = 0  # The matches played, as the progress counts them.
        self._dispatcher = Dispatcher(pool, roster, reporter)
        self.divisions: list[int] = []  # The ids of those that it has played, or is to play.
        self._waiting = writer.waiting()  # What an earlier run finished, but could not store yet.

    def play(self, planner: Planner, later: int = 0) -> None:
        """Play a planner's division to its end. `later` matches are expected after these."""
        self._planner, self._later = planner, later
        self._schedule = Schedule(planner, self.writer)
        self._tally = Tally(planner.division.trueskill)
        self._last_block = self.writer.next_block_number(planner.division) - 1
        self._next_save = monotonic() + _SAVE_SECONDS
        # The same deal may be played under other limits, or between other versions.
        self._scope = f"{planner.division.id}/{self.resources.memory}/"
        self._dispatcher.finished = {
            key.removeprefix(self._scope): match
            for key, match in self._waiting.items()
            if key.startswith(self._scope)
        }
        before, division = self.done, planner.division
        self.divisions += [] if division.id in self.divisions else [division.id]
        self.writer.save_activity(self.divisions, division.id)
        self._is_saved = False
        try:
            while self._play_upcoming():
                pass
        except DatabaseGone:
            raise
        except (KeyboardInterrupt, HarnessError) as error:
            self._stop("an error" if isinstance(error, HarnessError) else "an interruption")
            raise
        if self.done > before:
            self.writer.save_waiting({})
        self.writer.save_activity(self.divisions, None)
        self.writer.commit()

    def _stop(self, cause: str) -> None:
        with suppress(sqlite3.Error, HarnessError):
            # It may have come halfway through entering a deal.
            self.writer.roll_back()
            self._save_waiting()
            self.writer.save_stop(self._planner.division, cause)
            self.writer.commit()

    def _commit(self) -> None:
        """Commit the matches together with the planner's own results, so that those agree."""
        if not self._is_saved:
            self._planner.save(self.writer, is_between_plans=False)
        self.writer.commit()
        self._is_saved = True

    def _play_upcoming(self) -> bool:
        """Play until the plan runs out or has to change. Returns whether anything was played."""
        planner, before = self._planner, self.done
        for result in self._dispatcher.play(self._upcoming()):
            if result is None:
                self._catch_up(to_go=self._schedule.expected_matches() - (self.done - before))
                continue
            deal, matches = result
            benched, self._is_saved = self._enter(deal, matches), False
            if not deal.is_repeat:
                planner.learn(deal, matches)
            for entrant in benched:
                planner.note_bench(entrant, self.reporter)
            if benched or planner.is_over:
                break
        else:
            planner.save(self.writer, is_between_plans=True)
            self._is_saved = True
        self._commit()
        return self.done > before

    def _upcoming(self) -> Iterator[Deal]:
        before, deal = self.writer.count_matches(self._planner.division), None
        for deal in self._schedule.upcoming():
            self._save_progress(before, deal)
            yield deal
        if deal is None:
            self._save_progress(before, None)

    def _save_progress(self, matches_before: int, next_deal: Deal | None) -> None:
        total = matches_before + self._schedule.expected_matches()
        self.writer.save_progress(
            self._planner.division, progress_of(self._planner, total, next_deal)
        )

    def _enter(self, deal: Deal, matches: Sequence[PackedMatch]) -> list[Entrant]:
        """Rate, store and report a deal. Returns the bots that it got benched."""
        writer, division, block = self.writer, self._planner.division, deal.block
        if block.number > self._last_block:
            self._last_block = block.number
            writer.save_block(division, block)
        seatings = [rotated(deal.seating, rotation) for rotation in range(len(matches))]
        for seating, match in zip(seatings, matches, strict=True):
            entrants, result = [division.entrants[number] for number in seating], match.result
            rated = self._tally.add(entrants, result.scores, result.ranks, result.faults)
            writer.save_ratings(division, rated)
        rotations = list(zip(seatings, deal.specs, matches, strict=True))
        first_id = writer.save_deal(division, block.number, deal.position, rotations)
        self.done += len(matches)
        for number, match in enumerate(matches, first_id):
            for fault in match.result.faults:
                where = "" if division.experiment else f" ({division.name})"
                self.reporter.fault(fault, f"match {number}{where}")
        seated = [division.entrants[number] for number in sorted(set(deal.seating))]
        benched = list(filter(self._planner.may_bench, seated))
        for entrant in benched:
            entrant.benched = True
        return benched

    def _catch_up(self, to_go: int) -> None:
        """Use a wait for results to commit them, and to report the progress."""
        if monotonic() > self._next_save:
            self._next_save = monotonic() + _SAVE_SECONDS
            self._save_waiting()
        self._commit()
        label, left = self._planner.status(to_go)
        total = None if left is None else self.done + left + self._later
        self.reporter.progress(label, self.done + len(self._dispatcher.waiting()), total)

    def _save_waiting(self) -> None:
        waiting = self._dispatcher.waiting()
        self.writer.save_waiting({self._scope + key: match for key, match in waiting.items()})


def progress_of(planner: Planner, total: int, next_deal: Deal | None) -> Progress:
    """Say how far a division has got, which has that many matches in all and this deal next."""
    draw = next_deal.block if next_deal and next_deal.block.groups else None
    return Progress(total, planner.precision, not (next_deal or planner.is_waiting), draw)
