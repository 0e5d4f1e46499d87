"""One division during a run. `DivisionRun` alone changes its entrants, ratings and benches."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import asdict, replace

from harness.analysis.ratings import Tally
from harness.config.settings import Config, Division
from harness.limits import MIB
from harness.match.records import Conditions, PackedMatch
from harness.processes.bot_process import exceeded_memory
from harness.runs.formats import FORMATS
from harness.runs.formats.base import Estimate
from harness.runs.roster import describe_version
from harness.runs.schedule import Deal, Schedule
from harness.storage.rows import Entrant, Period, Progress, Stage, StoredDivision
from harness.storage.store import Store
from harness.storage.writer import Writer
from harness.text import counted, listed
from harness.versions.snapshot import Roster

_RATING_STEPS_PER_DOUBLING = 16


class DivisionPlan(NamedTuple):
    """What a division has left to play."""

    division: Division
    matches: int
    estimate: Estimate
    after: tuple[str, ...] = ()  # The divisions that must finish before its field is known.

    def __str__(self) -> str:
        division, (precision, each, who, rounded_to) = self.division, self.estimate
        text = f"{division.name}: {division.format.replace('_', ' ')} of "
        text += f"{counted(len(division.bots), 'bot')}, "
        text += "" if precision == "exactly" else f"{precision} "
        text += counted(self.matches, "match") + (f", {each:,} per {who}" if each else "")
        if rounded_to:
            wanted = f"{division.matches_per_bot:,}{'' if each else ' per bot'}"
            text += f" (rounded up from {wanted} to whole balanced {rounded_to})"
        return f"{text}, after {listed(self.after, most=4)}" if self.after else text


class DivisionRun:
    """Matches a config's division with what the store has of it, and then enters its results.

    Making one writes nothing. It leaves `news` and `warnings` of what has changed since the last
    run, and a `plan`. To play, call `begin`, and then `enter` each of the `upcoming` deals.

    A division whose bots have yet to qualify is given the plan that it is `waiting` with. It has no
    field, and so plays nothing.
    """

    def __init__(
        self,
        division: Division,
        config: Config,
        store: Store,
        roster: Roster,
        seed: str,
        benching: bool,
        waiting: DivisionPlan | None = None,
    ) -> None:
        self.name, self._config = division.name, config
        self._store, self._benching = store, benching
        self.news: list[str] = []
        self.warnings: list[str] = []
        self._stored = self._find_or_add(division)
        joined = self._enrol(division, roster)
        self._is_stale = self._restage(division, is_waiting=bool(waiting))
        self._is_stale |= self._stored.trueskill != config.trueskill
        self._schedule = Schedule(division, self._stored, store, seed)
        for entrant in self._schedule.entered:
            self._review_bench(entrant)
        self._first_deal = next(self._schedule.upcoming(), None)
        if not (self._first_deal or waiting):
            self._stored.contest = self._schedule.standings()
        elif self._is_stale or not self._schedule.continues_contest():
            self._stored.contest = None
        self.plan = waiting or self._plan(division)
        # Whether its stored standings are final, so that others can qualify from them.
        has_ratings = not (self._is_stale and store.count_matches(self._stored))
        self.is_settled = has_ratings and not (self._first_deal or waiting)
        for entrant in joined:
            if entrant.matches:
                self.news.append(f"{entrant.bot} is back, with the matches that it had")
            elif self.plan.matches:
                self.news.append(f"{entrant.bot} is new, and is given its matches")
            else:
                self.news.append(f"{entrant.bot} is new, but has nobody to play in {self.name}")

    def begin(self, writer: Writer) -> None:
        """Save the field, and rate the stored matches again if what counts has changed."""
        stored, settings = self._stored, self._config.trueskill
        self._writer, self._tally = writer, Tally(settings)
        self._last_block = writer.next_block_number(stored) - 1
        is_stale, stored.trueskill = self._is_stale, settings
        for entrant in stored.entrants:
            if is_stale or not entrant.matches:
                self._tally.reset(entrant)
            writer.save_entrant(stored, entrant)
        if is_stale:
            writer.forget_ratings(stored)
            for match in writer.matches(stored):
                self._save(self._tally.add(match.entrants, match.scores, match.ranks, match.faults))
        writer.save_division(stored)
        self._save_progress(writer.count_matches(stored), self._first_deal)

    def upcoming(self) -> Iterator[Deal]:
        """Yield the next deals. Call it again when all are entered, or when a bot is benched."""
        before, deal = self._writer.count_matches(self._stored), None
        for deal in self._schedule.upcoming():
            self._save_progress(before, deal)
            yield deal
        if deal is None:
            self._save_progress(before, None)

    def expected_matches(self) -> int:
        """Estimate what was left to play when `upcoming` was last called."""
        return self._schedule.expected_matches()

    def enter(self, deal: Deal, matches: Sequence[PackedMatch]) -> tuple[int, list[Entrant]]:
        """Rate and store a deal. Returns its first match's id, and the bots that it got benched."""
        writer, stored, block = self._writer, self._stored, deal.block
        if block.number > self._last_block:
            self._last_block = block.number
            writer.save_block(stored, block)
        rotations = list(zip(deal.by_rotation, deal.specs, matches, strict=True))
        for seating, _, match in rotations:
            entrants, result = [stored.entrants[number] for number in seating], match.result
            self._save(self._tally.add(entrants, result.scores, result.ranks, result.faults))
        first_id = writer.save_deal(stored, block.number, deal.position, rotations)
        seated = (stored.entrants[number] for number in sorted(set(deal.by_rotation[0])))
        benched = [
            e for e in seated if self._benching and e.faults_in_a_row >= self._config.bench_after
        ]
        for entrant in benched:
            entrant.benched = True
        return first_id, benched

    def save_standings(self) -> None:
        """Save the format's own standings. Call it only when no round is half played."""
        self._stored.contest = self._schedule.standings()
        self._writer.save_division(self._stored)

    def _save_progress(self, matches_before: int, next_deal: Deal | None) -> None:
        total = matches_before + self.expected_matches()
        draw = next_deal.block if next_deal and next_deal.block.groups else None
        progress = Progress(total, self.plan.estimate.precision, next_deal is None, draw)
        if self.plan.after:
            progress = replace(progress, total=self.plan.matches, finished=False)
        self._writer.save_progress(self._stored, progress)

    def _save(self, entrants: list[Entrant]) -> None:
        for entrant in entrants:
            self._writer.save_entrant(self._stored, entrant)
            # Ratings settle, so their history is kept at ever wider steps.
            step = 1 << (entrant.matches // (2 * _RATING_STEPS_PER_DOUBLING)).bit_length()
            if self._stored.trueskill and entrant.matches % step == 0:
                self._writer.save_rating(self._stored, entrant)

    def _find_or_add(self, division: Division) -> StoredDivision:
        divisions, conditions = self._store.divisions, division.conditions
        namesakes = [each for each in divisions if each.name == division.name]
        stored = next((each for each in namesakes if each.conditions == conditions), None)
        for other in namesakes:
            if other.current and other is not stored:
                changed = _changed_conditions(other.conditions, conditions)
                self.news.append(
                    f"{self.name}: the {changed} changed, so its results are kept apart"
                )
            other.current = other is stored
        if stored is None:
            number = max((each.id for each in divisions), default=0) + 1
            stored = StoredDivision(number, division.name, conditions, "", None, None, True, [])
            divisions.append(stored)
        stored.format = division.format
        return stored

    def _enrol(self, division: Division, roster: Roster) -> list[Entrant]:
        """Make the roster's versions the current entrants. Returns those who join a field."""
        entrants = self._stored.entrants
        known = {(entrant.bot, entrant.version): entrant for entrant in entrants}
        before = {entrant.bot: entrant for entrant in entrants if entrant.current}
        for entrant in entrants:
            entrant.current = False
        for name in sorted(division.bots):
            bot = roster.bots[name]
            label, manifest = bot.label, bot.manifest
            if (name, label) not in known:
                known[name, label] = Entrant(
                    len(entrants), name, label, params=manifest.values, time=manifest.time
                )
                entrants.append(known[name, label])
            known[name, label].current = True
            if name in before and (old := before[name].version) != label:
                then = self._store.version(name, old)
                news = describe_version(name, bot, then and then.fingerprint)
                self.news.append(f"{news}; it is rated apart from version {old}")
            then = self._store.version(name, label) if manifest.version else None
            if then and then.fingerprint.command and bot.changes_since(then.fingerprint):
                edits = listed(bot.changes_since(then.fingerprint), most=4)
                self.warnings.append(
                    f"{name} is still rated as version {label}, although {edits} changed; "
                    "give it a new `version` if it now plays differently"
                )
        if division.qualify:
            return []
        self.news += [
            f"{name} was removed from {self.name}; its matches are kept"
            for name in before
            if name not in division.bots and name not in self._config.contest.disqualified
        ]
        return [
            entrant
            for entrant in entrants
            if before and entrant.current and entrant.bot not in before
        ]

    def _restage(self, division: Division, is_waiting: bool) -> bool:
        """Settle which matches are void. Returns whether that has changed."""
        stored, store, earlier = self._stored, self._store, self._stored.stage
        current = {entrant.bot: entrant.number for entrant in stored.entrants if entrant.current}
        period, was = Period(store.next_block_number(stored)), earlier.periods[-1]
        if division.qualify:
            field = [current[name] for name in division.bots]
            is_seeded = FORMATS[division.format].seeded
            period = replace(period, qualified=tuple(field if is_seeded else sorted(field)))
        else:
            barred = self._config.contest.disqualified
            without = tuple(entrant.number for entrant in stored.entrants if entrant.bot in barred)
            period = replace(period, without=without)
        after = division.qualify.sources if division.qualify else ()
        if (period.without, period.qualified) == (was.without, was.qualified):
            stored.stage = Stage(after, is_waiting, earlier.periods)
            return False
        played = tuple(each for each in earlier.periods if each.first_block < period.first_block)
        stored.stage = Stage(after, is_waiting, (*played, period))
        self._count_again()
        if period.qualified:
            self._tell_field(period.qualified, played)
        elif not is_waiting:
            self._tell_disqualified(was.without, period.without)
        return True

    def _count_again(self) -> None:
        """Work the totals and the benches out anew. The plan needs them, but not the ratings."""
        tally, entrants = Tally(None), self._stored.entrants
        for entrant in entrants:
            tally.reset(entrant)
        for match in self._store.matches(self._stored):
            tally.add(match.entrants, match.scores, match.ranks, match.faults)
        for entrant in entrants:
            entrant.benched = entrant.faults_in_a_row >= self._config.bench_after

    def _tell_field(self, field: Sequence[int], played: Sequence[Period]) -> None:
        names = listed([self._stored.entrants[number].bot for number in field], most=16)
        if self._store.count_matches(self._stored):
            self.news.append(f"{self.name}: {names} qualify as before, and their matches stand")
        elif played:
            self.news.append(
                f"{self.name}: {names} qualify. Its field, their versions or their seeding have "
                "changed, so it is played again, and its earlier matches are void"
            )
        else:
            self.news.append(f"{self.name}: {names} qualify")

    def _tell_disqualified(self, before: Sequence[int], now: Sequence[int]) -> None:
        then, barred = ({self._stored.entrants[n].bot for n in each} for each in (before, now))
        reasons = self._config.contest.disqualified
        self.news += [f"{name} is disqualified: {reasons[name]}" for name in sorted(barred - then)]
        self.news += [f"{name} is no longer disqualified" for name in sorted(then - barred)]
        counts = (self._store.count_void(self._stored), self._store.count_matches(self._stored))
        void, left = (counted(count, "match") for count in counts)
        if any(counts):
            self.news.append(f"{self.name}: rated again from {left}, with {void} kept but void")

    def _review_bench(self, entrant: Entrant) -> None:
        """Lift a bench that the config's present limits would not have led to."""
        entrant.benched &= self._benching
        if not entrant.benched:
            return
        memory = self._config.resources.memory or math.inf
        # By match, the latest first: the memory limit that it went over, if that has been raised.
        outgrown = [
            [limit for fault in own if (limit := exceeded_memory(fault)) and limit + MIB <= memory]
            for match in self._store.matches(self._stored, faulted=True, latest_first=True)
            if (own := [fault for fault in match.faults if match.entrants[fault.seat] is entrant])
        ]
        if any(outgrown[: entrant.faults_in_a_row]):
            limits = [limit for each in outgrown for limit in each]
            reason = (
                f"`memory` was raised. {len(limits):,} of its forfeits there date from the limit "
                f"of {max(limits) // MIB:,} MB, and still count; --fresh starts over"
            )
            entrant.faults_in_a_row = 0
        elif entrant.faults_in_a_row < self._config.bench_after:
            reason = "`bench_after` was raised"
        else:
            self.news.append(f"{entrant.bot} stays benched in {self.name}; see --no-bench")
            return
        entrant.benched = False
        self.news.append(f"{entrant.bot} is no longer benched in {self.name}, as {reason}")

    def _plan(self, division: Division) -> DivisionPlan:
        matches = self.expected_matches()
        if not matches:
            return DivisionPlan(division, 0, Estimate("exactly"))
        estimate = FORMATS[division.format].estimate(division, matches)
        if estimate.precision == "exactly" and any(e.matches for e in self._schedule.entered):
            estimate = Estimate("about")
        return DivisionPlan(division, matches, estimate)


def _changed_conditions(old: Conditions, new: Conditions) -> str:
    before, after = asdict(old), asdict(new)
    return " and ".join(key.replace("_", " ") for key in before if before[key] != after[key])
