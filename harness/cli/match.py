"""`harness match`."""

from pathlib import Path
from typing import Any

import click

from harness.cli import options
from harness.execution.starting import early_worker


@click.command(epilog=options.BOT_HELP)
@click.argument("game")
@click.argument("bots", metavar="BOT...", nargs=-1)
@options.match_settings
@options.start
@options.save
@click.option("--logs", is_flag=True, help="Show what the bots wrote to stderr.")
@click.option("--trace", is_flag=True, help="Show every line sent to or from the bots.")
@options.as_json
@early_worker()
def match(
    game: str,
    bots: tuple[str, ...],
    source: Path | None,
    match_id: int | None,
    decision: int | None,
    save: Path | None,
    logs: bool,
    trace: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Play one match between bots.

    GAME is blokus, modern_art or another that `harness games` lists. The bots take their seats in
    the order given.

    \b
    For example:
      harness match blokus mybot builtin:greedy --save match.json
    """
    from harness.api.single_match import SingleMatch
    from harness.cli.output.matches import log_lines, result_lines
    from harness.cli.output.progress import Console, show_trace
    from harness.cli.output.terminal import show
    from harness.storage.record_files import summary, to_json

    if trace:
        show_trace()
    given = options.match_options(flags)
    game_name, bots = options.game_and_bots(game, bots, given)
    start = options.position(source, match_id, decision, save)
    private = [path for path in (save, source) if path]
    with Console() as console:
        played = SingleMatch(game_name, bots, given, console, private, start).play()
    record = played.record
    if logs:
        show(log_lines(record), err=True)
    show([to_json(summary(record.spec, record.result))] if as_json else result_lines(record))
    if flags["seed"] is None and not (as_json or start):
        show([f"To repeat it: --seed {played.seed}"], err=True)
    if save:
        played.save(save)
