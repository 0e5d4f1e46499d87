"""The file of saved blunders, which `--save` adds to."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from harness import limits
from harness.authoring.blunders.findings import Finding
from harness.authoring.blunders.positions import state_at
from harness.errors import UsageError
from harness.games import IllegalAction, find_game
from harness.match.records import MatchRecord
from harness.paths import replacing
from harness.storage.record_files import to_json
from harness.text import decode_text

_FORMAT = 1


class _File(msgspec.Struct):
    positions: list[msgspec.Raw]
    format: int


def read_findings(path: Path) -> list[Finding]:
    """Read a file of saved blunders. Raises UsageError if it is unreadable or invalid."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.SAVED_BLUNDERS_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    _check_limits(path, size=len(data))
    try:
        saved = msgspec.json.decode(decode_text(data, str(path)), type=_File)
    except (msgspec.DecodeError, RecursionError, UsageError) as error:
        raise UsageError(f"{path} is not a file that `blunders --save` wrote: {error}") from None
    if saved.format > _FORMAT:
        raise UsageError(f"{path} has format {saved.format}; upgrade the harness to read it")
    _check_limits(path, positions=len(saved.positions))
    findings = []
    for number, text in enumerate(saved.positions, 1):
        try:
            findings.append(_checked(msgspec.json.decode(text, type=Finding)))
        except (msgspec.DecodeError, RecursionError, IllegalAction, UsageError) as error:
            raise UsageError(f"{path}, position {number}: {error}") from None
    return findings


def blunders_in(record: MatchRecord, seat: int | None, path: Path) -> list[Finding]:
    """Read a file's blunders of one match, by one seat or, if `seat` is None, by any.

    Raises UsageError if the file is unreadable or invalid, or has no blunder of the match.
    """
    findings = [finding for finding in read_findings(path) if finding.is_from(record)]
    if not findings:
        raise UsageError(f"{path} holds no blunder of this match")
    return [finding for finding in findings if seat in (None, finding.blunder.seat)]


def earlier_findings(path: Path) -> list[Finding]:
    """Read a file as `read_findings` does, but return no blunders if it is missing or empty."""
    return read_findings(path) if path.exists() and path.stat().st_size else []


def add_findings(path: Path, findings: Sequence[Finding]) -> int:
    """Add blunders to a file, and return how many it then holds.

    A new blunder replaces an earlier one in the same position. Raises UsageError if the file is
    unreadable or invalid, or would grow too large.
    """
    by_position = {
        msgspec.json.encode(finding.position, order="sorted"): finding
        for finding in [*earlier_findings(path), *findings]
    }
    # One to a line, so that a position is easily taken out, and version control shows which.
    lines = ",\n".join(map(to_json, by_position.values()))
    text = f'{{"positions":[\n{lines}\n],"format":{_FORMAT}}}\n'
    _check_limits(path, positions=len(by_position), size=len(text))
    with replacing(path.resolve()) as draft:
        draft.write_text(text)
    return len(by_position)


def _check_limits(path: Path, positions: int = 0, size: int = 0) -> None:
    if positions > limits.SAVED_BLUNDERS or size > limits.SAVED_BLUNDERS_BYTES:
        raise UsageError(
            f"{path} may hold at most {limits.SAVED_BLUNDERS:,} positions, "
            f"and {limits.SAVED_BLUNDERS_BYTES >> 20} MiB"
        )


def _checked(finding: Finding) -> Finding:
    """Return the finding, or raise UsageError or IllegalAction if it breaks the game's rules."""
    blunder = finding.blunder
    conditions = finding.position.conditions
    game = find_game(conditions.game)
    if conditions.rules_version != game.rules_version:
        raise UsageError(f"it is from version {conditions.rules_version} of the game's rules")
    for name, value in conditions.options.items():
        if game.parse_option(name, str(value)) != (name, value):
            raise UsageError(f"the option {name} is not as the harness writes it")
    game.check_players(conditions.players, game.with_defaults(conditions.options))
    try:
        state = state_at(finding.position)
    except IndexError:
        raise UsageError("its history goes on after the match is over") from None
    decision = len(finding.position.setup.history) + 1
    if blunder.seat not in state.to_act()[:1] or blunder.decision != decision:
        raise UsageError("its history does not lead to that seat's decision")
    for action in (blunder.played, blunder.better):
        if state.copy().apply(blunder.seat, action) != action:
            raise UsageError(f"{to_json(action)} is not as the harness writes it")
    return finding
