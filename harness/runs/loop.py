"""The loop of every stored run: it sends deals out, rates and stores results, and benches bots."""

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
from harness.storage.file_watch import DatabaseGone
from harness.storage.ratings import Tally
from harness.storage.rows import Entrant, Progress
from harness.storage.writer import Writer
from harness.versions.snapshot import Roster

_SAVE_SECONDS = 2.0  # How often to save the finished matches that wait for earlier ones.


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
        self.writer = writer
        self.reporter = reporter
        self.resources = resources
        self.done = 0  # The matches played, as the progress counts them.
        self.divisions: list[int] = []  # The ids of the divisions that it has played, or will.
        self._dispatcher = Dispatcher(pool, roster, reporter)
        self._waiting = writer.waiting()  # What an earlier run finished, but could not store yet.

    def play(self, planner: Planner, later: int = 0) -> None:
        """Play a planner's division to its end.

        `later` is how many matches are expected after it, for the progress display. On a
        HarnessError or a KeyboardInterrupt, the finished matches and the cause are saved first, if
        the database allows.
        """
        self._begin(planner, later)
        done_before = self.done
        try:
            while self._play_upcoming():
                pass
        except DatabaseGone:
            raise
        except (KeyboardInterrupt, HarnessError) as error:
            self._stop("an error" if isinstance(error, HarnessError) else "an interruption")
            raise
        if self.done > done_before:
            self.writer.save_waiting({})
        self.writer.save_activity(self.divisions, None)
        self.writer.commit()

    def _begin(self, planner: Planner, later: int) -> None:
        """Set up the state for one planner's division."""
        division = planner.division
        self._planner = planner
        self._later = later
        self._schedule = Schedule(planner, self.writer)
        self._tally = Tally(division.trueskill)
        self._last_block = self.writer.next_block_number(division) - 1
        self._next_save = monotonic() + _SAVE_SECONDS
        self._is_planner_saved = False
        # A waiting match is reused only in the same division and under the same memory limit.
        self._scope = f"{division.id}/{self.resources.memory}/"
        self._dispatcher.finished = {
            key.removeprefix(self._scope): match
            for key, match in self._waiting.items()
            if key.startswith(self._scope)
        }
        if division.id not in self.divisions:
            self.divisions.append(division.id)
        self.writer.save_activity(self.divisions, division.id)

    def _stop(self, cause: str) -> None:
        with suppress(sqlite3.Error, HarnessError):
            # The stop may have come halfway through storing a deal.
            self.writer.roll_back()
            self._save_waiting()
            self.writer.save_stop(self._planner.division, cause)
            self.writer.commit()

    def _commit(self) -> None:
        """Commit the matches together with the planner's own results, so that the two agree."""
        if not self._is_planner_saved:
            self._planner.save(self.writer, is_between_plans=False)
        self.writer.commit()
        self._is_planner_saved = True

    def _play_upcoming(self) -> bool:
        """Play until the plan runs out or has to change. Returns whether anything was played."""
        planner = self._planner
        before = self.done
        for result in self._dispatcher.play(self._upcoming()):
            if result is None:  # The next deal has not finished yet.
                self._checkpoint(to_go=self._schedule.expected_matches() - (self.done - before))
                continue
            deal, matches = result
            benched = self._store_deal(deal, matches)
            self._is_planner_saved = False
            if not deal.is_repeat:
                planner.learn(deal, matches)
            for entrant in benched:
                planner.note_bench(entrant, self.reporter)
            if benched or planner.is_over:
                break
        else:
            planner.save(self.writer, is_between_plans=True)
            self._is_planner_saved = True
        self._commit()
        return self.done > before

    def _upcoming(self) -> Iterator[Deal]:
        """Yield the schedule's deals, and save the division's progress as each is planned."""
        before = self.writer.count_matches(self._planner.division)
        deal = None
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

    def _store_deal(self, deal: Deal, matches: Sequence[PackedMatch]) -> list[Entrant]:
        """Rate, store and report a deal. Returns the entrants that are benched because of it."""
        writer, division = self.writer, self._planner.division
        block = deal.block
        if block.number > self._last_block:
            self._last_block = block.number
            writer.save_block(division, block)
        seatings = [rotated(deal.seating, rotation) for rotation in range(len(matches))]
        for seating, match in zip(seatings, matches, strict=True):
            entrants = [division.entrants[number] for number in seating]
            result = match.result
            rated = self._tally.add(entrants, result.scores, result.ranks, result.faults)
            writer.save_ratings(division, rated)
        rotations = list(zip(seatings, deal.specs, matches, strict=True))
        first_id = writer.save_deal(division, block.number, deal.position, rotations)
        self.done += len(matches)
        for match_id, match in enumerate(matches, first_id):
            for fault in match.result.faults:
                where = "" if division.experiment else f" ({division.name})"
                self.reporter.fault(fault, f"match {match_id}{where}")
        seated = [division.entrants[number] for number in sorted(set(deal.seating))]
        benched = list(filter(self._planner.may_bench, seated))
        for entrant in benched:
            entrant.benched = True
        return benched

    def _checkpoint(self, to_go: int) -> None:
        """While waiting for results, commit those that are in, and report the progress."""
        if monotonic() > self._next_save:
            self._next_save = monotonic() + _SAVE_SECONDS
            self._save_waiting()
        self._commit()
        label, remaining = self._planner.status(to_go)
        total = None if remaining is None else self.done + remaining + self._later
        self.reporter.progress(label, self.done + len(self._dispatcher.waiting()), total)

    def _save_waiting(self) -> None:
        waiting = self._dispatcher.waiting()
        self.writer.save_waiting({self._scope + key: match for key, match in waiting.items()})


def progress_of(planner: Planner, total: int, next_deal: Deal | None) -> Progress:
    """Describe a division's progress, given its expected `total` of matches and its next deal."""
    draw = next_deal.block if next_deal and next_deal.block.groups else None
    finished = next_deal is None and not planner.is_waiting
    return Progress(total, planner.precision, finished, draw)
