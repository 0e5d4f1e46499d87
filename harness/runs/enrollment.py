"""Matches a config's division with what the store has of it, and reports what has changed."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import asdict, replace

from harness.config.settings import Config, Division
from harness.runs.annulment import adopt_limits, adopt_rematches, resumable_division
from harness.runs.formats import FORMATS
from harness.runs.formats.base import Estimate
from harness.runs.formats.planner import FormatPlanner
from harness.runs.loop import progress_of
from harness.runs.roster import describe_version
from harness.runs.schedule import Schedule
from harness.seeds import derive
from harness.storage.ratings import Tally
from harness.storage.rows import Entrant, StoredDivision
from harness.storage.stage import Period
from harness.storage.store import Store
from harness.storage.writer import Writer
from harness.text import counted, listed
from harness.versions.snapshot import Roster, Snapshot


class DivisionPlan(NamedTuple):
    """What a division has left to play."""

    division: Division
    matches: int
    estimate: Estimate
    after: tuple[str, ...] = ()  # The divisions that must finish before its field is known.

    def __str__(self) -> str:
        division, estimate = self.division, self.estimate
        text = f"{division.name}: {division.format.replace('_', ' ')} of "
        text += f"{counted(len(division.bots), 'bot')}, "
        if estimate.precision != "exactly":
            text += f"{estimate.precision} "
        text += counted(self.matches, "match")
        if estimate.each:
            text += f", {estimate.each:,} per {estimate.who}"
        if estimate.rounded_to:
            wanted = f"{division.matches_per_bot:,}{'' if estimate.each else ' per bot'}"
            text += f" (rounded up from {wanted} to whole balanced {estimate.rounded_to})"
        if self.after:
            text += f", after {listed(self.after, most=4)}"
        return text


class Enrollment:
    """One division of a run, before it is played.

    Making one writes nothing. It gives `news` and `warnings` of what has changed since the last
    run, a `plan` of what is left, and the number of matches already `played`. To play, `save` it,
    and give its `planner` to the loop.

    For a division whose bots have yet to qualify, `waiting` is the plan to show meanwhile. Such a
    division has no field, and so plays nothing.

    Raises UsageError if the config's `rematch` names a match that is not stored.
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
        self.name = division.name
        self.news: list[str] = []
        self.warnings: list[str] = []
        self._config = config
        self._store = store
        self._benching = benching
        self._stored = self._find_or_add(division)

        was_current = [entrant.current for entrant in self._stored.entrants]
        joined = self._enroll(division, roster, seed)
        is_current = [entrant.current for entrant in self._stored.entrants[: len(was_current)]]
        division = self._in_drawn_order(division)

        # Each of these can change which of the stored matches count.
        has_new_field = is_current != was_current
        has_new_annulments = self._annul_deals()
        has_new_period = self._update_stage(division, is_waiting=bool(waiting))
        has_new_contest = self._choose_contest(division, seed)
        counts_others = has_new_field or has_new_annulments or has_new_period or has_new_contest
        if counts_others:
            self._recount_totals()
        self._has_stale_ratings = counts_others or self._stored.trueskill != config.trueskill

        bench_after = config.bench_after if benching else None
        self.planner = FormatPlanner(division, self._stored, store, seed, bench_after)
        for entrant in self.planner.entered:
            self._review_bench(entrant)
        self._look_ahead(division, seed, waiting)
        self._tell_joined(joined)

    def save(self, writer: Writer) -> None:
        """Save the field, and rate the stored matches again if what counts has changed."""
        stored = self._stored
        tally = Tally(self._config.trueskill)
        stored.trueskill = self._config.trueskill
        for entrant in stored.entrants:
            if not entrant.matches:
                tally.reset(entrant)
            writer.save_entrant(stored, entrant)
        if self._has_stale_ratings:
            writer.rate_again(stored)
        total = self.played + self.plan.matches
        stored.progress = progress_of(self.planner, total, self._first_deal)
        writer.save_division(stored)

    def _look_ahead(self, division: Division, seed: str, waiting: DivisionPlan | None) -> None:
        """Work out what is left to play, and whether the stored standings still hold."""
        stored, store = self._stored, self._store
        # This takes a planner of its own, since planning a deal draws an opening.
        schedule = Schedule(FormatPlanner(division, stored, store, seed, None), store)
        self._first_deal = next(schedule.upcoming(), None)
        is_finished = not (self._first_deal or waiting)
        if is_finished:
            stored.contest = self.planner.standings()
        elif self._has_stale_ratings or not self.planner.continues_contest():
            stored.contest = None
        self.played = store.count_matches(stored)
        self.plan = waiting or self._plan(division, schedule.expected_matches())
        self.planner.precision = self.plan.estimate.precision
        # Whether its stored standings are final, so that others can qualify from them.
        self.is_settled = is_finished and not (self._has_stale_ratings and self.played)

    def _tell_joined(self, joined: Sequence[Entrant]) -> None:
        for entrant in joined:
            if entrant.matches:
                self.news.append(f"{entrant.bot} is back, with the matches that it had")
            elif self.plan.matches:
                self.news.append(f"{entrant.bot} is new, and is given its matches")
            else:
                self.news.append(f"{entrant.bot} is new, but has nobody to play in {self.name}")

    def _find_or_add(self, division: Division) -> StoredDivision:
        """Find the stored division to resume, or add one. Others of its name stop being current."""
        same_name = [
            candidate for candidate in self._store.divisions if candidate.name == division.name
        ]
        closing = self._config.contest.closing
        alike = [
            candidate
            for candidate in same_name
            if candidate.conditions == division.conditions and candidate.stage.closing == closing
        ]
        stored = resumable_division(alike, self._config.resources)
        for other in same_name:
            if other.current and other is not stored and other.stage.closing == closing:
                changed = self._changes(other, division)
                self.news.append(
                    f"{self.name}: the {changed} changed, so its results are kept apart"
                )
            other.current = other is stored
        if stored is None:
            stored = self._store.add_division(division.name, division.conditions, "")
        stored.format = division.format
        stored.stage = replace(stored.stage, closing=closing)
        return stored

    def _changes(self, stored: StoredDivision, division: Division) -> str:
        """Name what differs between a stored division's conditions and limits and the config's."""
        before, after = asdict(stored.conditions), asdict(division.conditions)
        if stored.limits:
            before |= asdict(stored.limits)
            after |= asdict(self._config.resources)
        return " and ".join(key.replace("_", " ") for key in before if before[key] != after[key])

    def _enroll(self, division: Division, roster: Roster, seed: str) -> list[Entrant]:
        """Make the roster's versions the current entrants.

        Returns the bots that have joined an existing field, other than by qualifying.
        """
        entrants = self._stored.entrants
        known = {(entrant.bot, entrant.version): entrant for entrant in entrants}
        old_labels = {entrant.bot: entrant.version for entrant in self._stored.field}
        for entrant in entrants:
            entrant.current = False
            entrant.yardstick = entrant.bot in self._config.yardsticks
        lots = {name: self._lot(name, roster.bots[name].label, seed) for name in division.bots}
        for name in sorted(division.bots, key=lambda name: (lots[name], name)):
            bot = roster.bots[name]
            if (name, bot.label) not in known:
                known[name, bot.label] = self._add_entrant(name, bot)
            entrant = known[name, bot.label]
            entrant.current = True
            entrant.lot = entrant.lot or lots[name]
            if name in old_labels and old_labels[name] != bot.label:
                self._tell_new_version(name, bot, old_labels[name])
            self._warn_of_hidden_edit(name, bot)
        if division.qualify or not old_labels:
            return []
        self.news += [
            f"{name} was removed from {self.name}; its matches are kept, but no longer count"
            for name in old_labels
            if name not in division.bots and name not in self._config.contest.disqualified
        ]
        return [entrant for entrant in self._stored.field if entrant.bot not in old_labels]

    def _add_entrant(self, name: str, bot: Snapshot) -> Entrant:
        entrant = Entrant(
            len(self._stored.entrants),
            name,
            bot.label,
            params=bot.manifest.values,
            time=bot.manifest.time,
            yardstick=name in self._config.yardsticks,
        )
        self._stored.entrants.append(entrant)
        return entrant

    def _tell_new_version(self, name: str, bot: Snapshot, old_label: str) -> None:
        old = self._store.version(name, old_label)
        news = describe_version(name, bot, old.fingerprint if old else None)
        self.news.append(f"{news}; it is rated apart from version {old_label}")

    def _warn_of_hidden_edit(self, name: str, bot: Snapshot) -> None:
        """Warn if a bot has changed, but a `version` of the user's own keeps its old label."""
        stored = self._store.version(name, bot.label) if bot.manifest.version else None
        if not (stored and stored.fingerprint.command):
            return
        if edits := bot.changes_since(stored.fingerprint):
            self.warnings.append(
                f"{name} is still rated as version {bot.label}, although {listed(edits, most=4)} "
                "changed; give it a new `version` if it now plays differently"
            )

    def _lot(self, name: str, version: str, seed: str) -> str:
        """Draw an entrant's `lot`, which is empty unless the config has submissions.

        The alias goes into it only to set identical programs apart.
        """
        config = self._config
        alias = (config.contest.aliases or {}).get(name, "")
        return derive(seed, "lot", version, alias)[:16] if config.submissions else ""

    def _in_drawn_order(self, division: Division) -> Division:
        """Put the unseeded bots in the order of their lots, and settle a gauntlet's challengers."""
        field = sorted(self._stored.field, key=lambda entrant: entrant.order)
        drawn = (entrant.bot for entrant in field if entrant.bot in division.unseeded)
        bots = tuple(next(drawn) if bot in division.unseeded else bot for bot in division.bots)
        challengers = division.challengers or bots[:1]
        for entrant in self._stored.entrants:
            entrant.challenger = division.format == "gauntlet" and entrant.bot in challengers
        return division._replace(bots=bots, challengers=challengers)

    def _annul_deals(self) -> bool:
        """Settle which deals are played again. Returns whether that has changed."""
        store, stored, config = self._store, self._stored, self._config
        upheld, withdrawn = adopt_rematches(store, stored, config.contest.rematch)
        self.news += [
            f"{self.name}: the deal of match {deal} is void, and is played again" for deal in upheld
        ]
        self.news += [f"{self.name}: the deal of match {deal} counts again" for deal in withdrawn]
        unfair = adopt_limits(store, stored, config.resources)
        if unfair:
            self.news.append(
                f"{self.name}: {counted(unfair, 'deal')} will be played again, for a forfeit "
                "that a lower `memory` or a busy machine caused"
            )
        return bool(upheld or withdrawn or unfair)

    def _update_stage(self, division: Division, is_waiting: bool) -> bool:
        """Begin a new period if other bots qualify or are disqualified. Returns whether it did."""
        stored = self._stored
        after = division.qualify.sources if division.qualify else ()
        stored.stage = replace(stored.stage, after=after, is_waiting=is_waiting)
        previous = stored.stage.periods[-1]
        period = self._present_period(division)
        if (period.without, period.qualified) == (previous.without, previous.qualified):
            return False
        played = tuple(p for p in stored.stage.periods if p.first_block < period.first_block)
        stored.stage = replace(stored.stage, periods=(*played, period))
        if period.qualified:
            self._tell_field(period.qualified, played)
        elif not is_waiting:
            self._tell_disqualified(previous.without, period.without)
        return True

    def _present_period(self, division: Division) -> Period:
        """Describe the field that the next block will be planned for."""
        stored = self._stored
        next_block = self._store.next_block_number(stored)
        if division.qualify:
            current = {entrant.bot: entrant.number for entrant in stored.field}
            field = [current[name] for name in division.bots]
            is_seeded = FORMATS[division.format].seeded
            return Period(next_block, qualified=tuple(field if is_seeded else sorted(field)))
        disqualified = self._config.contest.disqualified
        without = (entrant.number for entrant in stored.entrants if entrant.bot in disqualified)
        return Period(next_block, without=tuple(without))

    def _choose_contest(self, division: Division, seed: str) -> bool:
        """Count only the Swiss or knockout that is in force. Returns whether that has changed."""
        stored = self._stored
        before = stored.stage.other_contests
        # The planner has to see every contest's matches in order to choose among them.
        stored.stage = replace(stored.stage, other_contests=())
        others = FormatPlanner(division, stored, self._store, seed, None).other_contests()
        stored.stage = replace(stored.stage, other_contests=others)
        return others != before

    def _recount_totals(self) -> None:
        """Work out the totals and benches anew, which the plan needs. `save` does the ratings."""
        stored = self._stored
        tally = Tally(None)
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
        entrants = self._stored.entrants
        old = {entrants[number].bot for number in before}
        new = {entrants[number].bot for number in now}
        reasons = self._config.contest.disqualified
        self.news += [f"{name} is disqualified: {reasons[name]}" for name in sorted(new - old)]
        self.news += [f"{name} is no longer disqualified" for name in sorted(old - new)]
        void = self._store.count_void(self._stored)
        valid = self._store.count_matches(self._stored)
        if void or valid:
            self.news.append(
                f"{self.name}: rated again from {counted(valid, 'match')}, "
                f"with {counted(void, 'match')} kept but void"
            )

    def _review_bench(self, entrant: Entrant) -> None:
        """Take an entrant off the bench unless the present settings would have benched it."""
        if not self._benching:
            entrant.benched = False
        if not entrant.benched:
            return
        entrant.benched = entrant.faults_in_a_row >= self._config.bench_after
        if entrant.benched:
            self.news.append(f"{entrant.bot} stays benched in {self.name}; see --no-bench")
        else:
            self.news.append(f"{entrant.bot} is no longer benched in {self.name}")

    def _plan(self, division: Division, matches: int) -> DivisionPlan:
        if not matches:
            return DivisionPlan(division, 0, Estimate("exactly"))
        estimate = FORMATS[division.format].estimate(division, matches)
        if estimate.precision == "exactly" and any(e.matches for e in self.planner.entered):
            estimate = Estimate("about")
        return DivisionPlan(division, matches, estimate)
