"""Turns stored matches into text and rows for other programs, one match at a time."""

from collections.abc import Iterator

from harness.api.matches import Match, Row, in_games_format
from harness.storage.record_files import RecordFile, stored_summary, to_json, whole_record
from harness.storage.rows import StoredMatch
from harness.storage.store import Store

SEAT_COLUMNS = (
    *("match", "division", "game", "players", "seed", "rotation", "seat", "bot", "version"),
    *("score", "rank", "place", "win", "fault", "void"),
)


def match_text(
    source: Store | RecordFile, stored: StoredMatch, format_name: str, bot: str | None
) -> str | None:
    """Return a match as text, or None if its game has no format of that name.

    The formats `jsonl`, `records` and `decisions` are JSON Lines, and any other is the game's own.
    `bot` limits `decisions` to that bot's.
    """
    if format_name == "jsonl":
        lines = [stored_summary(stored)]
    elif format_name == "records":
        lines = [whole_record(source.record(stored))]
    elif format_name == "decisions":
        lines = list(_decisions(_match(source, stored), bot))
    else:
        return in_games_format(source.record(stored), format_name)
    return "".join(to_json(line) + "\n" for line in lines)


def seat_rows(
    source: Store | RecordFile, stored: StoredMatch, bot: str | None
) -> list[list[object]]:
    """Return the `SEAT_COLUMNS` of each seat of a match, or only of a `bot`'s own seats."""
    rows = [row for row in _match(source, stored).rows() if bot in (None, row["bot"])]
    return [[row[column] for column in SEAT_COLUMNS] for row in rows]


def _match(source: Store | RecordFile, stored: StoredMatch) -> Match:
    return Match.from_store(stored, lambda: source.record(stored))


def _decisions(match: Match, bot: str | None) -> Iterator[Row]:
    """Yield a row for each decision, with all that an encoder needs and the seat's result."""
    for decision in match.decisions():
        if bot in (None, decision.bot):
            yield {
                "match": match.id,
                "division": match.division,
                "game": match.game,
                "players": len(match.bots),
                "options": match.options,
                **decision._asdict(),
                "version": match.versions[decision.seat],
                "score": match.scores[decision.seat],
                "rank": match.ranks[decision.seat],
            }
