"""The checks of `harness check-bot`, in order, and how to fix what each of them finds."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Literal, NamedTuple

from harness.authoring.trials import Scenario, Surprise, Trial, TrialRunner
from harness.execution.jobs import Workplace
from harness.match.records import Clocks, Fault, MatchRecord
from harness.text import counted, quote
from harness.versions.snapshot import Snapshot

_MOST_EXTRA_MATCHES = 8

# Each `_FOR_...` constant is the advice that is given for one kind of problem.
_FOR_FAULT = {
    "timeout": "Flush stdout after each reply, and answer within `move_ms`.",
    "crash": "Mend the error that the end of its stderr shows.",
    "malformed": 'Answer each message that has an "id" with one line of JSON that has the same '
    '"id", and an "action" for an `act`. Print everything else to stderr.',
    "illegal": "Choose from `legal`: any entry can be sent back as it is.",
    "memory": "Hold less, or cap the runtime's heap.",
}
_FOR_FAULT_AT_START = _FOR_FAULT | {
    "timeout": 'Answer `start` with its "id" as soon as that line comes, and flush stdout.',
}
# How to loosen a limit. An entrant cannot change the limits, and so is not told how.
_LOOSER_MOVE = "If the bot is meant to think for longer, give --move-time."
_LOOSER_START = "If the bot needs longer to load, give --startup-time."
_LOOSER_MEMORY = "If the bot may have more, give --memory."
# The advice for a crash, by a pattern in the end of the bot's stderr.
_FOR_STDERR = {
    r"\b(Syntax|Indentation|Tab)Error\b|(?i:syntax error)": "Mend the syntax error at the line "
    "that its stderr shows. The program never got as far as running.",
    r"ModuleNotFoundError|ImportError|Cannot find (module|package)|ClassNotFoundException"
    r"|NoClassDefFoundError|cannot open shared object": "A module that it needs is missing. Put "
    "that among the bot's own files, or have it installed: a contest with `dependencies` installs "
    "what requirements.txt or package.json lists.",
    r"Read-only file system|EROFS": "Its own folder is read-only in the sandbox. Write files in "
    "/tmp, and logs to stderr.",
    r"Network is unreachable|name resolution|ENETUNREACH|EAI_AGAIN|UnknownHostException": "There "
    "is no network in the sandbox. Put what it needs among its own files.",
    r"No such file or directory|ENOENT|NoSuchFileException|: not found": "A file or program that "
    "it needs is missing. Keep its files in its own folder, and name them by paths from there, in "
    "the right letter case.",
    r"MemoryError|heap out of memory|bad_alloc": "It ran out of memory. Hold less.",
    r"EOFError": "Treat the end of stdin as the normal way to finish.",
}
_FOR_SIGNAL = "Look for a bad pointer or index, a failed assertion, or a stack that overflows."
_FOR_EARLY_EXIT = "Keep reading lines until stdin ends, and answer each before reading the next."
_FOR_WRONG_GAME = "If it does not play this game, list its `games` in a bot.yaml."

_FOR_SURPRISE = {
    Surprise.FORFEIT: 'Expect {"type":"forfeit","seat":N} among the events of any game, and play '
    "on: a stand-in has that seat.",
    Surprise.FIELDS: "Read the fields that you need by name, and ignore the others, whatever they "
    "hold. A strict decoder may have to be told to.",
    Surprise.EVENTS: 'Look at an event\'s "type" first, and skip those that you do not know.',
    Surprise.NOTICES: 'Write nothing for a message with no "id", and read on. Only `end` ends a '
    "match.",
    Surprise.QUESTIONS: 'Answer a message whose "type" you do not know with its "id" alone, such '
    'as {"id":7}.',
}
_FOR_ALL_SURPRISES = (
    "Each passed by itself, so the fault may come by chance. Ignore whatever you do not know, and "
    "see that the bot draws its randomness from `seed`."
)
_FOR_REUSE = (
    "After `end`, write nothing and read on. Set everything up afresh at each `start`, and copy "
    'each "id", as they go on counting. Or leave "reuse" out.'
)
_FOR_LEFTOVERS = (
    'Set everything up afresh at each `start`, the random generator too, or leave "reuse" out. '
    "Otherwise results depend on which process gets a match."
)
_FOR_NONDETERMINISM = (
    "Draw all randomness from the `seed` in `start`, and beware of the order of hashed sets. A "
    "search that stops by the clock also varies; that is allowed, but its matches cannot be "
    "repeated."
)
_FOR_NO_EXIT = "Leave the loop when stdin ends, stop any threads, and exit within a second."
_LOOSER_EXIT = " A bot that needs longer to save must have a `state`."
_FOR_BAD_EXIT = "Treat the end of stdin as the normal way to finish, and exit with status 0."
_FOR_OVERRUN = "Aim to answer well within `move_ms`: a busier machine could use up the bank."
_FOR_SLOW_START = "Load less before answering `start`: a busier machine could run out of time."
_FOR_UNREACHED = "The bot's own choices may avoid these. If not, try another --seed."


def advice_for_fault(fault: Fault, is_handed_in: bool, first_of_game: bool = False) -> str:
    """Say what a bot's author can do about a fault.

    The author of a bot that `is_handed_in` is not told how to loosen the limits. A fault in the
    `first_of_game` trial may mean that the bot does not play that game, so the advice says so.
    """
    by_kind = _FOR_FAULT if fault.decision else _FOR_FAULT_AT_START
    advice = by_kind[fault.kind]
    looser = {
        "timeout": _LOOSER_MOVE if fault.decision else _LOOSER_START,
        "memory": _LOOSER_MEMORY,
    }
    if fault.kind in looser and not is_handed_in:
        advice = f"{advice} {looser[fault.kind]}"
    if fault.kind == "crash":
        for pattern, fix in _FOR_STDERR.items():
            if re.search(pattern, fault.stderr):
                return fix
        if fault.signal:
            advice = _FOR_SIGNAL
        elif not (fault.exit_status and fault.stderr):
            advice = _FOR_EARLY_EXIT
    return f"{advice} {_FOR_WRONG_GAME}" if first_of_game else advice


class Finding(NamedTuple):
    """The result of one check, with advice in `fix` if it did not pass."""

    status: Literal["ok", "skip", "warn", "FAIL"]
    title: str
    detail: str = ""
    fix: str = ""
    fault: Fault | None = None
    record: MatchRecord | None = None  # Only if `harness debug` would send the very same lines.


class Check(NamedTuple):
    """The job of checking one of a pool's bots."""

    name: str
    bot: Snapshot
    seed: str
    scenarios: Sequence[Scenario]

    def run(self, workplace: Workplace) -> None:
        """Report each `Finding` as it is made. Raises UsageError if the bot cannot be started."""
        program = workplace.programs[self.name]
        runner = TrialRunner(program, self.bot, workplace.supervisor, self.seed)
        for finding in check_all(runner, self.scenarios):
            workplace.report(finding)


def check_all(runner: TrialRunner, scenarios: Sequence[Scenario]) -> Iterator[Finding]:
    """Make every check, once for each setting of the clocks among the scenarios.

    Raises UsageError if the bot's command cannot be run.
    """
    by_clocks: dict[Clocks, dict[str, list[Scenario]]] = defaultdict(lambda: defaultdict(list))
    for scenario in scenarios:
        by_clocks[scenario.conditions.clocks][scenario.conditions.game].append(scenario)
    for games in by_clocks.values():
        yield from _Checklist(runner).run(games)


class _Checklist:
    """The checks under one setting of the clocks. Later checks use the trials of earlier ones."""

    def __init__(self, runner: TrialRunner) -> None:
        self._runner = runner
        self._passed: list[Trial] = []  # With no surprises, each in a new process.
        self._passed_games: list[list[Trial]] = []  # The trials of each game that had no fault.
        self._nondeterministic_games: set[str] = set()

    def run(self, games: Mapping[str, Sequence[Scenario]]) -> Iterator[Finding]:
        for finding in self._all_checks(games):
            yield finding
            if finding.fault and finding.fault.kind == "timeout":
                yield Finding("skip", "the other checks", "they might each wait as long")
                return

    def _all_checks(self, games: Mapping[str, Sequence[Scenario]]) -> Iterator[Finding]:
        for game, scenarios in games.items():
            yield from self._check_game(game, scenarios)
        if self._passed_games:
            yield self._check_reuse()
        if self._passed:
            yield self._check_exit()
            yield self._check_startup_time()
            yield from self._check_move_time()

    def _check_game(self, game: str, scenarios: Sequence[Scenario]) -> Iterator[Finding]:
        trials: list[Trial] = []
        for scenario in _scenarios_to_play(scenarios, trials):
            trial = self._runner.play(scenario, deal=len(trials))
            trials.append(trial)
            title = f"{game}: {scenario.title}"
            if not trial.fault:
                self._passed.append(trial)
                yield Finding("ok", title, counted(len(trial.decisions()), "decision"))
                continue
            is_first = len(trials) == 1
            general_fix = advice_for_fault(trial.fault, self._runner.is_handed_in, is_first)
            fix = self._runner.advice(trial.fault) or general_fix
            yield Finding("FAIL", title, "", fix, trial.fault, trial.record)
            if is_first:  # The other scenarios would most likely fail in the same way.
                break
        if any(trial.fault for trial in trials):
            yield Finding("skip", f"{game}: the other checks", "mend that first")
            return
        self._passed_games.append(trials)
        title = f"{game}: every kind of decision"
        if unreached := _unreached(trials):
            yield Finding("warn", title, f"never met {', '.join(unreached)}", _FOR_UNREACHED)
        elif asked := {kind for trial in trials for kind in trial.asked}:
            yield Finding("ok", title, counted(len(asked), "kind"))
        yield self._check_determinism(game, trials[0])
        yield from self._check_surprises(game, trials[0])

    def _check_determinism(self, game: str, first: Trial) -> Finding:
        title = f"{game}: deterministic"
        again = self._runner.play(first.scenario, first.deal)
        if again.fault:
            fix = advice_for_fault(again.fault, self._runner.is_handed_in)
            return Finding("FAIL", title, "on a second run", fix, again.fault, again.record)
        if difference := _difference(first, again):
            self._nondeterministic_games.add(game)
            return Finding("warn", title, difference, _FOR_NONDETERMINISM)
        return Finding("ok", title)

    def _check_surprises(self, game: str, plain: Trial) -> Iterator[Finding]:
        """Try all the surprises in one match. Only if that fails, try each alone to find which."""

        def fault_with(*surprises: Surprise) -> Fault | None:
            return self._runner.play(plain.scenario, plain.deal, surprises).fault

        fault_with_all = fault_with(*Surprise)
        is_explained = False
        for surprise in Surprise:
            title = f"{game}: {surprise.value}"
            fault = fault_with(surprise) if fault_with_all else None
            if fault:
                is_explained = True
                yield Finding("FAIL", title, "", _FOR_SURPRISE[surprise], fault)
            else:
                yield Finding("ok", title)
        if fault_with_all and not is_explained:
            title = f"{game}: those five at once"
            yield Finding("FAIL", title, "", _FOR_ALL_SURPRISES, fault_with_all)

    def _check_reuse(self) -> Finding:
        """Replay earlier trials in one process, and see that the bot plays them as before."""
        games = [trials for trials in self._passed_games if trials[0].offers_reuse]
        if not games:
            return Finding("skip", "reuse", 'not offered; "reuse":true saves a start each match')
        earlier = [*(trials[0] for trials in games), *map(_contrasting_trial, games)]
        finding = Finding("ok", "reuse")
        with self._runner.new_process() as process:
            for number, fresh in enumerate(earlier, 1):
                trial = self._runner.play_in(process, fresh.scenario, fresh.deal)
                game = trial.scenario.conditions.game
                place = f"match {number} of one process, {game}: {trial.scenario.title}"
                if trial.fault:
                    return Finding("FAIL", "reuse", place, _FOR_REUSE, trial.fault)
                difference = _difference(fresh, trial)
                if difference and game not in self._nondeterministic_games:
                    finding = Finding("warn", "reuse", f"{place}; {difference}", _FOR_LEFTOVERS)
                if not trial.offers_reuse:
                    break
        return finding

    def _check_exit(self) -> Finding:
        title = "exit at the end of input"
        exits = [exit_info for exit_info in self._runner.exits if exit_info is not None]
        if not exits:
            fix = _FOR_NO_EXIT + ("" if self._runner.is_handed_in else _LOOSER_EXIT)
            return Finding("FAIL", title, "still running a second later", fix)
        status, signal, stderr = exits[0]
        if status or signal:
            cause = f"ended by {signal}" if signal else f"status {status}"
            detail = ": ".join([cause, *stderr.splitlines()[-1:]])
            return Finding("warn", title, detail, _FOR_BAD_EXIT)
        return Finding("ok", title)

    def _check_startup_time(self) -> Finding:
        clocks = self._passed[0].scenario.conditions.clocks
        startup_ms = max(trial.startup_micros for trial in self._passed) / 1000
        detail = f"at most {startup_ms:,.0f} ms of {clocks.startup_ms:,}"
        if startup_ms > clocks.startup_ms / 2:
            return Finding("warn", "start-up time", detail, _FOR_SLOW_START)
        return Finding("ok", "start-up time", detail)

    def _check_move_time(self) -> Iterator[Finding]:
        clocks = self._passed[0].scenario.conditions.clocks
        by_match = [[micros / 1000 for _, micros in trial.decisions()] for trial in self._passed]
        times = list(chain.from_iterable(by_match))
        if not times:
            return
        mean = sum(times) / len(times)
        detail = f"mean {mean:,.1f} ms, at most {max(times):,.1f} ms of {clocks.move_ms:,}"
        bank_used = max(sum(max(0, ms - clocks.move_ms) for ms in match) for match in by_match)
        if bank_used:
            detail += f"; up to {bank_used:,.0f} ms of the bank's {clocks.bank_ms:,}"
            yield Finding("warn", "move time", detail, _FOR_OVERRUN)
        else:
            yield Finding("ok", "move time", detail)


def _scenarios_to_play(
    scenarios: Sequence[Scenario], played: Sequence[Trial]
) -> Iterator[Scenario]:
    """Yield each scenario, then repeat them in other seats while a kind of decision is unmet.

    The caller adds each trial to `played` before asking for the next scenario.
    """
    yield from scenarios
    for extra in range(_MOST_EXTRA_MATCHES):
        # The check of `reuse` needs two deals.
        if any(trial.fault for trial in played) or (len(played) > 1 and not _unreached(played)):
            return
        scenario = scenarios[extra % len(scenarios)]
        seat = (scenario.seat + 1 + extra // len(scenarios)) % scenario.conditions.players
        yield Scenario(f"{scenario.title}, seat {seat}", scenario.conditions, seat)


def _unreached(trials: Sequence[Trial]) -> list[str]:
    """Return the kinds of decision that the bot's rivals have met, and the bot has not."""
    known = {kind for trial in trials for kind in trial.asked_of_others}
    return sorted(known.difference(*(trial.asked for trial in trials)))


def _contrasting_trial(trials: Sequence[Trial]) -> Trial:
    """Return a trial with other options than the first, or else the second trial.

    Other options, such as another board, best show what a bot keeps from the match before.
    """
    usual = trials[0].scenario.conditions.options
    return next((t for t in trials if t.scenario.conditions.options != usual), trials[1])


def _difference(first: Trial, second: Trial) -> str | None:
    """Describe the first decision at which two trials differ, or return None if none does."""
    pairs = zip(first.record.play.actions, second.record.play.actions, strict=False)
    for number, (then, now) in enumerate(pairs, 1):
        if then != now:
            return f"decision {number} was {quote(then)}, then {quote(now)}"
    return None
