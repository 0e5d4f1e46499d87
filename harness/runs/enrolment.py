"""Matches a config's division with what the store has of it, and says what has changed."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import asdict, replace

from harness.config.settings import Config, Division
from harness.runs.formats import FORMATS
from harness.runs.formats.base import Estimate
from harness.runs.formats.planner import FormatPlanner
from harness.runs.loop import progress_of
from harness.runs.roster import describe_version
from harness.runs.schedule import Schedule, adopt_limits, adopt_rematches, under_limits
from harness.seeds import derive
from harness.storage.ratings import Tally
from harness.storage.rows import Entrant, Period, StoredDivision
from harness.storage.store import Store
from harness.storage.writer import Writer
from harness.text import counted, listed
from harness.versions.snapshot import Roster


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


class Enrolment:
    """One division of a run, before it is played.

    Making one writes nothing. It leaves `news` and `warnings` of what has changed since the last
    run, and a `plan`. To play, `save` it, and give its `planner` to the loop.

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
        entrants = self._stored.entrants
        was_current = [entrant.current for entrant in entrants]
        joined = self._enrol(division, roster, seed)
        division = self._in_drawn_order(division)
        has_new_field = was_current != [entrant.current for entrant in entrants[: len(was_current)]]
        has_replays = self._annul_deals()
        is_restaged = self._restage(division, is_waiting=bool(waiting))
        has_new_contest = self._choose_contest(division, seed)
        self._is_stale = has_new_field or has_replays or is_restaged or has_new_contest
        if self._is_stale:
            self._count_again()
        self._is_stale |= self._stored.trueskill != config.trueskill
        bench_after = config.bench_after if benching else None
        self.planner = FormatPlanner(division, self._stored, store, seed, bench_after)
        for entrant in self.planner.entered:
            self._review_bench(entrant)
        # A planner of its own, since looking ahead draws openings.
        self._schedule = Schedule(FormatPlanner(division, self._stored, store, seed, None), store)
        self._first_deal = next(self._schedule.upcoming(), None)
        if not (self._first_deal or waiting):
            self._stored.contest = self.planner.standings()
        elif self._is_stale or not self.planner.continues_contest():
            self._stored.contest = None
        self.played = store.count_matches(self._stored)
        self.plan = waiting or self._plan(division)
        self.planner.precision = self.plan.estimate.precision
        # Whether its stored standings are final, so that others can qualify from them.
        has_ratings = not (self._is_stale and self.played)
        self.is_settled = has_ratings and not (self._first_deal or waiting)
        for entrant in joined:
            if entrant.matches:
                self.news.append(f"{entrant.bot} is back, with the matches that it had")
            elif self.plan.matches:
                self.news.append(f"{entrant.bot} is new, and is given its matches")
            else:
                self.news.append(f"{entrant.bot} is new, but has nobody to play in {self.name}")

    def save(self, writer: Writer) -> None:
        """Save the field, and rate the stored matches again if what counts has changed."""
        stored, tally = self._stored, Tally(self._config.trueskill)
        stored.trueskill = self._config.trueskill
        for entrant in stored.entrants:
            if not entrant.matches:
                tally.reset(entrant)
            writer.save_entrant(stored, entrant)
        if self._is_stale:
            writer.rate_again(stored)
        total = self.played + self.plan.matches
        stored.progress = progress_of(self.planner, total, self._first_deal)
        writer.save_division(stored)

    def _find_or_add(self, division: Division) -> StoredDivision:
        namesakes = [each for each in self._store.divisions if each.name == division.name]
        closing = self._config.contest.closing
        alike = [
            each
            for each in namesakes
            if each.conditions == division.conditions and each.stage.closing == closing
        ]
        stored = under_limits(alike, self._config.resources)
        for other in namesakes:
            if other.current and other is not stored and other.stage.closing == closing:
                changed = self._changes(other, division)
                self.news.append(
                    f"{self.name}: the {changed} changed, so its results are kept apart"
                )
            other.current = other is stored
        stored = stored or self._store.add_division(division.name, division.conditions, "")
        stored.format, stored.stage = division.format, replace(stored.stage, closing=closing)
        return stored

    def _changes(self, stored: StoredDivision, division: Division) -> str:
        """Name what differs between a stored division's conditions and limits and the config's."""
        before, after = asdict(stored.conditions), asdict(division.conditions)
        if stored.limits:
            before |= asdict(stored.limits)
            after |= asdict(self._config.resources)
        return " and ".join(key.replace("_", " ") for key in before if before[key] != after[key])

    def _enrol(self, division: Division, roster: Roster, seed: str) -> list[Entrant]:
        """Make the roster's versions the current entrants. Returns those who join a field."""
        entrants = self._stored.entrants
        known = {(entrant.bot, entrant.version): entrant for entrant in entrants}
        before = {entrant.bot: entrant for entrant in entrants if entrant.current}
        for entrant in entrants:
            entrant.current, entrant.yardstick = False, entrant.bot in self._config.yardsticks
        lots = {name: self._lot(name, roster.bots[name].label, seed) for name in division.bots}
        for name in sorted(division.bots, key=lambda name: (lots[name], name)):
            bot = roster.bots[name]
            label, manifest = bot.label, bot.manifest
            if (name, label) not in known:
                known[name, label] = Entrant(
                    len(entrants),
                    name,
                    label,
                    params=manifest.values,
                    time=manifest.time,
                    yardstick=name in self._config.yardsticks,
                )
                entrants.append(known[name, label])
            entrant = known[name, label]
            entrant.current, entrant.lot = True, entrant.lot or lots[name]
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
            f"{name} was removed from {self.name}; its matches are kept, but no longer count"
            for name in before
            if name not in division.bots and name not in self._config.contest.disqualified
        ]
        return [
            entrant
            for entrant in entrants
            if before and entrant.current and entrant.bot not in before
        ]

    def _lot(self, name: str, version: str, seed: str) -> str:
        """Draw a lot in a contest. The alias only sets identical programs apart."""
        config = self._config
        alias = (config.contest.aliases or {}).get(name, "")
        return derive(seed, "lot", version, alias)[:16] if config.submissions else ""

    def _in_drawn_order(self, division: Division) -> Division:
        """Put the unseeded bots in the order of their lots, and settle a gauntlet's challengers."""
        field = sorted(self._stored.field, key=lambda entrant: entrant.order)
        drawn = (entrant.bot for entrant in field if entrant.bot in division.unseeded)
        bots = tuple(next(drawn) if bot in division.unseeded else bot for bot in division.bots)
        challengers = set(division.challengers or bots[:1])
        for entrant in self._stored.entrants:
            entrant.challenger = division.format == "gauntlet" and entrant.bot in challengers
        return division._replace(bots=bots, challengers=division.challengers or bots[:1])

    def _annul_deals(self) -> bool:
        """Settle which deals are played again. Returns whether that has changed."""
        store, stored, config = self._store, self._stored, self._config
        upheld, withdrawn = adopt_rematches(store, stored, config.contest.rematch)
        self.news += [
            f"{self.name}: the deal of match {id} is void, and is played again" for id in upheld
        ]
        self.news += [f"{self.name}: the deal of match {id} counts again" for id in withdrawn]
        unfair = adopt_limits(store, stored, config.resources)
        if unfair:
            self.news.append(
                f"{self.name}: {counted(unfair, 'deal')} will be played again, for a forfeit "
                "that a lower `memory` or a busy machine caused"
            )
        return bool(upheld or withdrawn or unfair)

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
            stored.stage = replace(earlier, after=after, is_waiting=is_waiting)
            return False
        played = tuple(each for each in earlier.periods if each.first_block < period.first_block)
        stored.stage = replace(
            earlier, after=after, is_waiting=is_waiting, periods=(*played, period)
        )
        if period.qualified:
            self._tell_field(period.qualified, played)
        elif not is_waiting:
            self._tell_disqualified(was.without, period.without)
        return True

    def _choose_contest(self, division: Division, seed: str) -> bool:
        """Count only the Swiss or knockout that stands. Returns whether that is another now."""
        stored, before = self._stored, self._stored.stage.other_contests
        stored.stage = replace(stored.stage, other_contests=())
        others = FormatPlanner(division, stored, self._store, seed, None).other_contests()
        stored.stage = replace(stored.stage, other_contests=others)
        return others != before

    def _count_again(self) -> None:
        """Work the totals and the benches out anew. The plan needs them, but not the ratings."""
        tally, stored = Tally(None), self._stored
        barred = [stored.entrants[number] for number in stored.stage.periods[-1].without]
        for entrant in (*stored.field, *barred):
            tally.reset(entrant)
        for match in self._store.matches(stored):
            tally.add(match.entrants, match.scores, match.ranks, match.faults)
        for entrant in (*stored.field, *barred):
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
        entrant.benched = entrant.faults_in_a_row >= self._config.bench_after
        if entrant.benched:
            self.news.append(f"{entrant.bot} stays benched in {self.name}; see --no-bench")
        else:
            self.news.append(f"{entrant.bot} is no longer benched in {self.name}")

    def _plan(self, division: Division) -> DivisionPlan:
        matches = self._schedule.expected_matches()
        if not matches:
            return DivisionPlan(division, 0, Estimate("exactly"))
        estimate = FORMATS[division.format].estimate(division, matches)
        if estimate.precision == "exactly" and any(e.matches for e in self.planner.entered):
            estimate = Estimate("about")
        return DivisionPlan(division, matches, estimate)
