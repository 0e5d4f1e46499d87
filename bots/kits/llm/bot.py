"""A bot in which a language model plays both games: edit INSTRUCTIONS, or `act`."""

import json
import re
from contextlib import suppress

from model import Answer, Model

from harness.sdk import Action, Bot, Decision, run
from harness.sdk.blokus import BlokusBot, IllegalAction
from harness.sdk.modern_art import ModernArtBot

INSTRUCTIONS = (
    "Play to win. Give your reasoning in a sentence or two. Then end with a line that holds "
    '"ACTION:" and one action, written as the legal actions are.'
)


class Player(Bot):
    params = {"attempts": 3, "max_tokens": 4000, "temperature": 1.0}

    def state(self, decision: Decision):
        """A state on which to try an action."""
        raise NotImplementedError

    def start(self) -> None:
        self.model = Model()

    def act(self, decision: Decision) -> Action:
        """Ask until the rules accept an answer. When the attempts run out, play a plain action."""
        state = self.state(decision)
        messages = [{"role": "user", "content": f"{self.describe(decision)}\n\n{INSTRUCTIONS}"}]
        answers = []
        for attempt in range(1, self.params["attempts"] + 1):
            answer = self.model.ask(
                messages, self.params["max_tokens"], temperature=self.params["temperature"]
            )
            answers.append(answer)
            try:
                action = state.apply(self.seat, read_action(answer))
            except IllegalAction as reason:
                print(f"Refused on attempt {attempt}: {reason}")
                correction = f"That is not legal: {reason}. Answer again."
                messages.append({"role": "assistant", "content": answer.text or "(nothing)"})
                messages.append({"role": "user", "content": correction})
            else:
                decision.note = note(f"legal on attempt {attempt}", answers)
                return action
        decision.note = note("no legal answer, so a plain action", answers)
        return state.stand_in(self.seat, self.random)


class Blokus(BlokusBot, Player):
    pass


class ModernArt(ModernArtBot, Player):
    def state(self, decision: Decision):
        return self.sample(decision)  # What is legal does not depend on the hidden cards.


def read_action(answer: Answer) -> Action:
    """Take what follows the last "ACTION:", or else the last line. Markdown around it is fine."""
    if answer.is_cut_off:  # Its end may look like another move.
        raise IllegalAction("the answer was too long, and was cut off")
    text = re.sub(r"```\w*\n|[`*]", "", answer.text)
    *reasoning, ending = re.split(r"(?i)\baction\s*:", text)
    lines = ending.strip().splitlines() or [""]
    written = "\n".join(lines) if reasoning else lines[-1].strip()
    if written.startswith(("{", '"')):
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(written)[0]
    return written.partition("\n")[0].strip(" .")


def note(outcome: str, answers: list[Answer]) -> str:
    """The counts come first, since the harness keeps only a note's first 1,000 bytes."""
    counts = [answer.tokens for answer in answers]
    tokens = "tokens not counted"
    if counts and all(counts):
        sent, received = map(sum, zip(*counts, strict=True))
        tokens = f"{sent} tokens in, {received} out"
    reasoning = [part for answer in answers[-1:] for part in (answer.text, answer.thinking) if part]
    return " ".join([f"{outcome}; {tokens}.", *reasoning])


if __name__ == "__main__":
    run(blokus=Blokus, modern_art=ModernArt)
