"""The loop of a run: deals go out, and results are entered, committed and reported."""

import sqlite3
from contextlib import suppress
from time import monotonic

from harness.config.model import Config
from harness.results.writer import Writer
from harness.roster.watch import EditWatch
from harness.running.audience import Audience
from harness.running.dispatcher import Dispatcher
from harness.text import counted
from harness.tournament.enrolment import Version
from harness.tournament.ledger import Ledger
from harness.tournament.schedule import Deal
from harness.tournament.stages import Stage

_SAVE_WAITING_SECONDS = 2.0


class Director:
    def __init__(
        self,
        config: Config,
        writer: Writer,
        dispatcher: Dispatcher,
        watch: EditWatch,
        audience: Audience,
        benching: bool,
    ) -> None:
        self._config, self._writer, self._dispatcher = config, writer, dispatcher
        self._watch, self._audience, self._benching = watch, audience, benching
        self._done = 0
        self._later = 0  # The matches expected of the divisions after this one.
        self._next_save = monotonic() + _SAVE_WAITING_SECONDS

    def play(self, stages: list[Stage], versions: dict[str, Version]) -> None:
        writer = self._writer
        ledgers = [Ledger(writer, stage.stored, self._config.trueskill) for stage in stages]
        for stage in stages:
            writer.save_division(stage.stored)
            for entrant in stage.stored.entrants:
                # Those of its first match are kept, to notice edits behind a `version` label.
                keep = entrant.matches and len(writer.digests(stage.stored, entrant)) > 1
                digests = versions[entrant.bot].digests if entrant.current and not keep else None
                writer.save_entrant(stage.stored, entrant, digests)
        writer.commit()
        try:
            for index, (stage, ledger) in enumerate(zip(stages, ledgers, strict=True)):
                self._later = sum(later.expected for later in stages[index + 1 :])
                while self._play_planned(stage, ledger):
                    pass
        except KeyboardInterrupt:
            # The interruption may have come halfway through entering a deal.
            writer.roll_back()
            with suppress(sqlite3.Error):
                writer.save_waiting(self._dispatcher.waiting())
                self._commit()
            raise
        writer.save_waiting({})
        writer.commit()
        if self._done:
            self._audience.progress(self._config.name, self._done, self._done)

    def _play_planned(self, stage: Stage, ledger: Ledger) -> bool:
        """Play until the plan runs out or a bot is benched. Returns whether anything was played."""
        before, benched = self._done, False
        for result in self._dispatcher.play(stage.schedule.upcoming()):
            if result is None:
                self._catch_up(stage, before)
                continue
            deal, matches = result
            first_id = ledger.enter(deal, matches)
            self._done += len(matches)
            for number, match in enumerate(matches, first_id):
                for fault in match.result.faults:
                    self._audience.fault(fault, f"match {number} ({stage.division.name})")
            if benched := self._benching and self._bench(stage, ledger, deal):
                break
        if not benched:
            stage.stored.contest = stage.schedule.standings()
            self._writer.save_division(stage.stored)
        self._commit()
        return self._done > before

    def _catch_up(self, stage: Stage, done_before_plan: int) -> None:
        waiting = self._dispatcher.waiting()
        if monotonic() > self._next_save:
            self._next_save = monotonic() + _SAVE_WAITING_SECONDS
            self._writer.save_waiting(waiting)
        self._commit()
        total = done_before_plan + stage.schedule.expected_matches() + self._later
        self._audience.progress(stage.division.name, self._done + len(waiting), total)

    def _commit(self) -> None:
        self._watch.check()
        self._writer.commit()

    def _bench(self, stage: Stage, ledger: Ledger, deal: Deal) -> bool:
        benched = ledger.bench(deal, self._config.bench_after)
        for entrant in benched:
            self._audience.warn(
                f"{entrant.bot} is benched in {stage.division.name} after faults in "
                f"{counted(entrant.faults_in_a_row, 'match')} in a row; "
                "mend it, or pass --no-bench"
            )
        return bool(benched)
