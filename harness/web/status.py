"""How far a division or a tournament has got, from what the runs have stored of themselves."""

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
    state: State
    done: int = 0
    total: int = 0
    precision: str = "exactly"  # Of the total.
    reason: str = ""  # Why it stopped, if the run lived to say.


class Runs(NamedTuple):
    """What is known of a database's runs at one moment."""

    activity: Activity  # Of the last run that got as far as playing.
    present: str | None  # The run that has the database now, if any.
    is_provisional: bool

    @property
    def is_playing(self) -> bool:
        return bool(self.present) and self.present == self.activity.run

    def of_division(self, division: StoredDivision, done: int) -> Status | None:
        """Give the status of a division with that many matches. None if no run recorded any."""
        progress, activity = division.progress, self.activity
        if not progress:
            return None
        figures = (done, max(done, progress.total), progress.precision)
        is_its_run = self.is_playing and division.id in activity.divisions
        if division.experiment and division.experiment.failed:
            return Status("failed", *figures)
        if progress.finished:
            return Status("provisional" if self.is_provisional else "final", *figures)
        if is_its_run:
            is_its_turn = division.experiment or division.id == activity.playing
            return Status("in progress" if is_its_turn else "waiting", *figures)
        if done or progress.stopped or division.id == activity.playing:
            return Status("stopped", *figures, progress.stopped)
        return Status("not started", *figures)

    def of_all(self, parts: Sequence[Status], are_one_run: bool) -> Status | None:
        """Sum up the divisions. Unless they `are_one_run`, only the running ones count."""
        if self.present is not None and not self.is_playing:
            return Status("preparing")
        if not are_one_run:
            parts = [each for each in parts if each.state == "in progress"]
        if not parts:
            return Status("not started") if are_one_run else None
        states = {each.state for each in parts}
        if states & {"in progress", "waiting"}:
            state: State = "in progress"
        else:
            state = parts[0].state if len(states) == 1 else "stopped"
        unfinished = [each for each in parts if each.state not in ("final", "provisional")]
        precisions = {each.precision for each in unfinished} or {"exactly"}
        return Status(
            state,
            sum(each.done for each in parts),
            sum(each.total for each in parts),
            precisions.pop() if len(precisions) == 1 else "about",
            next((each.reason for each in parts if each.reason), ""),
        )
