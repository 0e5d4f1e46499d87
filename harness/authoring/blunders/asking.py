"""Asks a bot what it would play at some of a match's decisions, as a job of a worker."""

from typing import NamedTuple, Self

from harness.execution.jobs import Workplace
from harness.execution.lineup import Lineup
from harness.games import Action, IllegalAction
from harness.match.players import ExitInfo
from harness.match.protocol import BotFault
from harness.match.records import Conditions, Fault, MatchSpec
from harness.match.referee import Referee
from harness.processes.bot_process import BotProcess
from harness.seeds import derive


class Answers(NamedTuple):
    """What a bot answered to an `Ask`, and the fault that cut it short, if any."""

    actions: list[Action]  # In their canonical form, as far as the bot got.
    fault: Fault | None = None


class Ask(NamedTuple):
    """The job of asking one bot what it would play at some of a seat's decisions.

    The bot gets the messages that the seat got, and the match goes on as recorded, whatever the bot
    answers. A bot may remember its own moves. So after an answer that differs from the record, a
    new process takes over and is told the match so far, unless `keeps_process` is set.
    """

    spec: MatchSpec  # With the bot in every seat, and a history that leads to the last decision.
    seat: int
    decisions: list[int]
    keeps_process: bool

    @classmethod
    def of(
        cls,
        lineup: Lineup,
        conditions: Conditions,
        position: MatchSpec,
        seat: int,
        decisions: list[int],
        seed: str,
    ) -> Self:
        """Make the job for a lineup of one bot.

        The bot's seed is derived from `seed`, so it says nothing about the deal.
        """
        ((name, bot),) = lineup.manifests.items()
        spec = lineup.match_spec(
            conditions,
            [name] * conditions.players,
            position.seed,
            opening=position.setup.opening,
            history=position.setup.history,
            bot_seed=derive(seed, "asked"),
        )
        # House bots remember only events, and not their own moves, so they need no new process.
        # `strong` also plays better for having been asked about every lot.
        return cls(spec, seat, decisions, keeps_process=bot.kind == "builtin")

    def run(self, workplace: Workplace) -> None:
        """Ask the decisions in order, and report one `Answers`."""
        history = self.spec.setup.history
        actions: list[Action] = []
        process: BotProcess | None = None
        try:
            for decision in self.decisions:
                if process is None:
                    referee = Referee(self.spec)
                    program = workplace.programs[self.spec.bots[self.seat]]
                    process = workplace.supervisor.seat(program, new=True)
                    self._greet(process, referee)
                for action in history[len(referee.moves.actions) : decision - 1]:
                    referee.apply(referee.state.to_act()[0], action)
                actions.append(self._answer(process, referee))
                was_played = decision <= len(history) and actions[-1] == history[decision - 1]
                if not (was_played or self.keeps_process):
                    process.end()
                    process = None
        except BotFault as fault:
            referee.forfeit(self.seat, fault, process.stop() if process else ExitInfo())
        workplace.report(Answers(actions, *referee.faults))

    def _greet(self, process: BotProcess, referee: Referee) -> None:
        limit_micros = self.spec.clocks_of(self.seat).startup_ms * 1000
        reply = process.ask(referee.start_message(self.seat), limit_micros).reply
        referee.admit(self.seat, reply.omitted())

    def _answer(self, process: BotProcess, referee: Referee) -> Action:
        answer = process.ask(referee.act_message(self.seat), referee.time_limit(self.seat))
        try:
            return referee.state.copy().apply(self.seat, answer.reply.action)
        except IllegalAction as reason:
            raise BotFault.illegal(answer.reply.action, reason, answer.line) from None
