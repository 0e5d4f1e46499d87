"""How to fix what `check-bot` finds."""

from harness.authoring.surprises import Surprise
from harness.records import Fault

_FOR_FAULT = {
    "timeout": "Flush stdout after each reply, and answer within `move_ms`. If the bot is meant "
    "to think for longer, give --move-time.",
    "crash": "Keep reading lines until stdin ends. Its stderr should say where it broke.",
    "malformed": 'Answer each message that has an "id" with one line of JSON that has the same '
    '"id", and an "action" for an `act`. Print everything else to stderr.',
    "illegal": "Choose from `legal`: any entry can be sent back as it is.",
    "memory": "Hold less, or cap the runtime's heap. If the bot may have more, give --memory.",
}
_FOR_FAULT_AT_START = _FOR_FAULT | {
    "timeout": 'Answer `start` with its "id" as soon as that line comes, and flush stdout. If the '
    "bot needs longer to load, give --startup-time.",
}
_UNCLAIMED = "If it does not play this game, give --game, or list its `games` in a bot.yaml."

FOR_SURPRISE = {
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
FOR_ALL_SURPRISES = (
    "Each passed by itself, so the fault may come by chance. Ignore whatever you do not know, and "
    "see that the bot draws its randomness from `seed`."
)
FOR_REUSE = (
    "After `end`, write nothing and read on. Set everything up afresh at each `start`, and copy "
    'each "id", as they go on counting. Or leave "reuse" out.'
)
FOR_LEFTOVERS = (
    'Set everything up afresh at each `start`, the random generator too, or leave "reuse" out. '
    "Otherwise results depend on which process gets a match."
)
FOR_CHANCE = (
    "Draw all randomness from the `seed` in `start`, and beware of the order of hashed sets. A "
    "search that stops by the clock also varies; that is allowed, but its matches cannot be "
    "repeated."
)
FOR_LINGERING = "Leave the loop when stdin ends, stop any threads, and exit within a second."
FOR_BAD_EXIT = "Treat the end of stdin as the normal way to finish, and exit with status 0."
FOR_OVERRUN = "Aim to answer well within `move_ms`: a busier machine could use up the bank."
FOR_SLOW_START = "Load less before answering `start`: a busier machine could run out of time."
FOR_UNREACHED = "The bot's own choices may avoid these. If not, try another --seed."


def for_fault(fault: Fault, first_of_game: bool) -> str:
    advice = (_FOR_FAULT if fault.decision else _FOR_FAULT_AT_START)[fault.kind]
    return f"{advice} {_UNCLAIMED}" if first_of_game else advice
