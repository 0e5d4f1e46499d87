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
    """Read a file of saved blunders, or raise UsageError with what is wrong with it."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.SAVED_BLUNDERS_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    _check_size(path, 0, len(data))
    try:
        saved = msgspec.json.decode(decode_text(data, str(path)), type=_File)
    except (msgspec.DecodeError, RecursionError, UsageError) as error:
        raise UsageError(f"{path} is not a file that `blunders --save` wrote: {error}") from None
    if saved.format > _FORMAT:
        raise UsageError(f"{path} has format {saved.format}; upgrade the harness to read it")
    _check_size(path, len(saved.positions), 0)
    findings = []
    for number, text in enumerate(saved.positions, 1):
        try:
            findings.append(_checked(msgspec.json.decode(text, type=Finding)))
        except (msgspec.DecodeError, RecursionError, IllegalAction, UsageError) as error:
            raise UsageError(f"{path}, position {number}: {error}") from None
    return findings


def blunders_in(record: MatchRecord, seat: int | None, path: Path) -> list[Finding]:
    """Read a file's blunders of one match, or of one seat in it. Having none is a UsageError."""
    findings = [each for each in read_findings(path) if each.is_from(record)]
    if not findings:
        raise UsageError(f"{path} holds no blunder of this match")
    return [each for each in findings if seat in (None, each.blunder.seat)]


def earlier_findings(path: Path) -> list[Finding]:
    """Read what a file that is to be added to already holds. It need not be there yet."""
    return read_findings(path) if path.exists() and path.stat().st_size else []


def add_findings(path: Path, findings: Sequence[Finding]) -> int:
    """Add blunders to a file, in place of any of the same positions. Returns how many it holds."""
    everything = [*earlier_findings(path), *findings]
    kept = {
        msgspec.json.encode(each.position, order="sorted"): each for each in everything
    }.values()
    # One to a line, so that a position is easily taken out, and version control shows which.
    lines = ",\n".join(map(to_json, kept))
    text = f'{{"positions":[\n{lines}\n],"format":{_FORMAT}}}\n'
    _check_size(path, len(kept), len(text))
    with replacing(path.resolve()) as draft:
        draft.write_text(text)
    return len(kept)


def _check_size(path: Path, positions: int, size: int) -> None:
    if positions > limits.SAVED_BLUNDERS or size > limits.SAVED_BLUNDERS_BYTES:
        raise UsageError(
            f"{path} may hold at most {limits.SAVED_BLUNDERS:,} positions, "
            f"and {limits.SAVED_BLUNDERS_BYTES >> 20} MiB"
        )


def _checked(finding: Finding) -> Finding:
    blunder, conditions = finding.blunder, finding.position.conditions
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
    if [blunder.seat, blunder.decision] != [*state.to_act()[:1], decision]:
        raise UsageError("its history does not lead to that seat's decision")
    for action in (blunder.played, blunder.better):
        if state.copy().apply(blunder.seat, action) != action:
            raise UsageError(f"{to_json(action)} is not as the harness writes it")
    return finding
