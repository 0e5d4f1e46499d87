"""How far a division or a tournament has got, from the progress that runs have stored."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from harness.storage.rows import Activity, StoredDivision

State = Literal[
    "not started",
    "preparing",
    "waiting",
    "in progress",
    "stopped",
    "failed",
    "provisional",
    "final",
]


class Status(NamedTuple):
    """A state, with how many matches are done out of how many."""

    state: State
    done: int = 0
    total: int = 0
    precision: str = "exactly"  # How exact the total is, as a word to put before it.
    reason: str = ""  # Why the run stopped. It is empty if the run was killed.


class Runs(NamedTuple):
    """What is known of a database's runs at one moment."""

    activity: Activity  # Of the last run that got as far as playing.
    present: str | None  # The run that has the database now, if any.
    is_provisional: bool

    @property
    def is_playing(self) -> bool:
        """Whether a run is alive, and has got as far as playing."""
        return bool(self.present) and self.present == self.activity.run

    def of_division(self, division: StoredDivision, done: int) -> Status | None:
        """Return the status of a division with `done` matches, or None if no run recorded any."""
        progress = division.progress
        activity = self.activity
        if not progress:
            return None
        figures = (done, max(done, progress.total), progress.precision)
        is_in_present_run = self.is_playing and division.id in activity.divisions
        if division.experiment and division.experiment.failed:
            return Status("failed", *figures)
        if progress.finished:
            return Status("provisional" if self.is_provisional else "final", *figures)
        if is_in_present_run:
            is_its_turn = division.experiment or division.id == activity.playing
            return Status("in progress" if is_its_turn else "waiting", *figures)
        if done or progress.stopped or division.id == activity.playing:
            return Status("stopped", *figures, progress.stopped)
        return Status("not started", *figures)

    def of_all(self, parts: Sequence[Status], are_one_run: bool) -> Status | None:
        """Combine the divisions' statuses into one, or return None if there is nothing to show.

        Unless the divisions `are_one_run`, only those in progress count.
        """
        if self.present is not None and not self.is_playing:
            return Status("preparing")
        if not are_one_run:
            parts = [part for part in parts if part.state == "in progress"]
        if not parts:
            return Status("not started") if are_one_run else None
        states = {part.state for part in parts}
        if states & {"in progress", "waiting"}:
            state: State = "in progress"
        else:
            state = parts[0].state if len(states) == 1 else "stopped"
        unfinished = [part for part in parts if part.state not in ("final", "provisional")]
        precisions = {part.precision for part in unfinished} or {"exactly"}
        return Status(
            state,
            sum(part.done for part in parts),
            sum(part.total for part in parts),
            precisions.pop() if len(precisions) == 1 else "about",
            next((part.reason for part in parts if part.reason), ""),
        )
