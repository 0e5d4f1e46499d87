"""Every key of a config and of a bot.yaml."""

from harness import limits
from harness.config import values
from harness.config.document import Node, Problems
from harness.config.formats import FORMAT_KEYS, RATINGS
from harness.config.shapes import (
    FLAG,
    NAME,
    TEXT,
    Either,
    Entries,
    Fields,
    Key,
    ListOf,
    MapOf,
    OneOrMore,
    Value,
    choice,
    real,
    whole,
)
from harness.games import find_game

_GAME = Value(lambda text: find_game(text).name, type="string")
_TIME = Value(values.parse_time, type="string")
_BANK = Value(lambda text: values.parse_time(text, least_ms=0), type=["string", "integer"])
_COMMAND = Either(TEXT, ListOf(TEXT, "a list of words"))
_PATTERN = Value(values.parse_pattern, type="string")
_SUBFOLDER = Value(values.parse_subfolder, type="string")
_BOT_NAMES = OneOrMore(NAME, "a list of bots' names")

_CLOCKS = Fields(
    "a mapping such as {move: 1s, bank: 5s}",
    {
        "move": Key(_TIME, "the time for each decision"),
        "bank": Key(_BANK, "the time for a match that overruns draw on"),
        "startup": Key(_TIME, "the time to answer the start message"),
    },
)

_NUMBER = Value(values.parse_number, type="number")
_PARAM = Fields(
    "a mapping such as {value: 0.7, min: 0.3, max: 1.0}",
    {
        "value": Key(_NUMBER, "the value that the bot is sent"),
        "min": Key(_NUMBER, "the least that `tune` may try"),
        "max": Key(_NUMBER, "the most that `tune` may try"),
        "game": Key(_GAME, "the one game that it is tuned for"),
    },
    required=["value"],
)
PARAMS = MapOf(Either(_NUMBER, _PARAM), "lines such as `share: {value: 0.7, min: 0.3, max: 1.0}`")

_VARIANTS = Fields(
    "a mapping such as {players: 2, options: {variant: duo}}",
    {
        "players": Key(OneOrMore(whole(1, 100), "a list of numbers"), "the table sizes"),
        "options": Key(
            MapOf(OneOrMore(TEXT, "a list of values"), "a mapping of options"),
            "the values of the game's options",
        ),
    },
)


class _Games(MapOf):
    """A mapping of games, each of which may have nothing after it."""

    def _key(self, text: str) -> str:
        return find_game(text).name

    def _read_entry(self, entries: Entries, key: str, node: Node, problems: Problems) -> None:
        entries[key] = {} if node.is_empty else self._value.read(node, problems)


_GAMES = Either(
    OneOrMore(_GAME, "a list of games"), _Games(_VARIANTS, "lines such as `blokus: {players: 2}`")
)

_BOT_KEYS = {
    "command": Key(_COMMAND, "the command that starts the bot"),
    "build": Key(_COMMAND, "the command that builds it"),
    "env": Key(MapOf(TEXT, "a mapping of variables"), "variables to add to its environment"),
    "games": Key(_GAMES, "the games that it plays, and any limits on players and options"),
    "files": Key(OneOrMore(TEXT, "a list of paths"), "the files that make up its version"),
    "ignore": Key(OneOrMore(_PATTERN, "a list of patterns"), "files that are no part of it"),
    "state": Key(_SUBFOLDER, "the one folder that it keeps between runs"),
    "version": Key(NAME, "a label that stands in for the fingerprint of its files"),
    "params": Key(PARAMS, "numbers that it is sent, and that `tune` may change"),
}

MANIFEST = Fields(
    "a mapping with a command",
    {
        "name": Key(NAME, "its name, where no config gives it one"),
        "dir": Key(_SUBFOLDER, "the folder in which its commands run, if not this file's"),
        **_BOT_KEYS,
    },
    required=["command"],
)

_BOT = Fields(
    "a mapping with a command",
    {
        **_BOT_KEYS,
        "dir": Key(TEXT, "the bot's own folder, where its commands run"),
        "graded": Key(FLAG, "true or false: whether it takes a rank and points"),
        "time": Key(_CLOCKS, "time odds: clocks of its own, in place of each division's"),
    },
)

_QUALIFY = Fields(
    "a mapping such as {from: league, top: 8}",
    {
        "from": Key(
            OneOrMore(NAME, "a list of divisions"), "the earlier divisions to qualify from"
        ),
        "top": Key(whole(1, limits.BOTS), "how many qualify from each of them"),
    },
    required=["from", "top"],
)

_SUBMISSIONS = Fields(
    "a mapping such as {folder: handins, dependencies: true}",
    {
        "folder": Key(TEXT, "the folder of hand-ins"),
        "dependencies": Key(FLAG, "true or false: whether their packages are installed"),
        "entrants": Key(TEXT, "a CSV file of the people who take part"),
        "aliases": Key(TEXT, "a CSV file of the names to show on web pages"),
    },
)

_THRESHOLD = Fields(
    "a mapping such as {division: practice, beats: greedy, share: 60%, points: 40}",
    {
        "division": Key(NAME, "the division whose matches count"),
        "beats": Key(NAME, "the config's bot to beat"),
        "share": Key(
            Value(values.parse_share, type=["string", "number"]), "how often, such as 60%"
        ),
        "points": Key(real(0, 1e6), "the points for that"),
    },
    required=["division", "beats", "share", "points"],
)


class _ByMatch(MapOf):
    """A mapping whose keys are matches' ids."""

    def _key(self, text: str) -> str:
        return str(values.parse_whole(text, 1, 2**62))


_DIVISION = Fields(
    "a division such as {game: blokus, players: 4}",
    {
        "name": Key(NAME, "the name of its leaderboard"),
        "game": Key(_GAME, "the name of a game, such as blokus or modern_art"),
        "players": Key(whole(1, 100), "the number of seats"),
        "options": Key(MapOf(TEXT, "a mapping of options"), "the game's rule options"),
        "time": Key(_CLOCKS, "clocks in place of the tournament's"),
        "openings": Key(TEXT, "a file of openings to start the matches from"),
        "opening_moves": Key(whole(1, 1000), "how many moves of each opening to use"),
        "bots": Key(_BOT_NAMES, "the bots that take part, if not all that play the game"),
        "qualify": Key(_QUALIFY, "the best of earlier divisions, as its bots"),
        "format": Key(choice(*FORMAT_KEYS), "how tables are chosen"),
        "matches_per_bot": Key(whole(1, limits.MATCHES_PER_BOT), "how much to play"),
        "challengers": Key(_BOT_NAMES, "gauntlet: the bots that face all the others"),
        "rounds": Key(whole(1, 1000), "swiss: the number of rounds"),
        "advance": Key(whole(1, 99), "knockout: how many go on from each table"),
        "top": Key(whole(1, limits.BOTS), "ladder: how many places to settle"),
    },
    required=["game"],
)

_TRUESKILL = Fields(
    "a mapping such as {tau: 0.08}",
    {
        "mu": Key(real(-1e6, 1e6), "a new bot's mean"),
        "sigma": Key(real(0.001, 1e6), "a new bot's uncertainty"),
        "beta": Key(real(0.001, 1e6), "the luck in one match"),
        "tau": Key(real(0, 1e6), "how fast skill drifts"),
        "draw_probability": Key(real(0.001, 0.99), "how often equal bots tie"),
    },
)

CONFIG = Fields(
    "a mapping with bots and divisions",
    {
        "name": Key(NAME, "the tournament's name"),
        "seed": Key(Value(values.parse_seed, type=["string", "integer"]), "where deals come from"),
        "database": Key(TEXT, "the file that keeps the results"),
        "time": Key(_CLOCKS, "the clocks"),
        "memory": Key(Value(values.parse_memory, type="string"), "each bot's memory limit"),
        "cores": Key(whole(1, limits.JOBS), "the cores that each match runs on"),
        "sandbox": Key(FLAG, "true or false: whether bots run under bubblewrap"),
        "bench_after": Key(whole(1, limits.MATCHES_PER_BOT), "faults in a row that bench a bot"),
        "rating": Key(choice(*RATINGS), "what the leaderboard is ranked by"),
        "trueskill": Key(_TRUESKILL, "TrueSkill's settings"),
        "bots": Key(
            MapOf(Either(_COMMAND, _BOT), "lines such as `mine: python3 mine.py`"),
            "lines such as `mine: python3 mine.py`",
        ),
        "submissions": Key(Either(TEXT, _SUBMISSIONS), "a folder in which each entry is a bot"),
        "disqualified": Key(
            MapOf(TEXT, "lines such as `team7: the reason`"), "the bots whose matches are void"
        ),
        "overall": Key(
            MapOf(real(0, 1e6), "a mapping such as {league: 1, final: 2}"),
            "each division's weight in the overall standings",
        ),
        "thresholds": Key(
            ListOf(_THRESHOLD, "a list of thresholds"), "points for beating a bot often enough"
        ),
        "rematch": Key(
            _ByMatch(TEXT, "lines such as `12: the reason`"), "the matches to play again"
        ),
        "divisions": Key(
            ListOf(_DIVISION, "a list with items such as `- game: blokus`"),
            "items such as `- game: blokus`",
        ),
    },
    required=["divisions"],
)
