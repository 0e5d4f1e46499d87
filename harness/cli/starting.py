"""`harness games`, `init` and `schema`."""

from pathlib import Path

import click

from harness.cli import options


@click.command()
def games() -> None:
    """List the games, their options and the house bots."""
    from harness.games import find_game, game_names
    from harness.house import ANY_GAME, HOUSE_BOTS
    from harness.terminal.output import heading, show
    from harness.terminal.tables import text_table

    for game in map(find_game, game_names()):
        rows = [[name, o.describe(), o.help] for name, o in game.options.items()]
        show(
            [heading(f"{game.name}: {game.title}, {game.players[0]} to {game.players[-1]} players")]
        )
        show([*(text_table(["option", "values, the default first", ""], rows) if rows else ()), ""])
    rows = [
        [f"builtin:{name}", ", ".join(bot.classes).replace(ANY_GAME, "any"), bot.help]
        for name, bot in HOUSE_BOTS.items()
    ]
    show(text_table(["house bot", "games", ""], rows))


@click.command()
@click.argument("path", metavar="[CONFIG]", type=options.FILE, default="league.yaml")
def init(path: Path) -> None:
    """Write a starter config.  [default: league.yaml]"""
    from harness.errors import UsageError
    from harness.terminal.output import show

    if path.exists():
        raise UsageError(f"{path} already exists; give another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((Path(__file__).parents[1] / "config" / "starter.yaml").read_bytes())
    show([f"Wrote {path}. Add your bots to it, then run: harness tournament {path}"])


@click.command()
@click.argument("name", type=click.Choice(["config", "bot", "message", "reply"]), required=False)
def schema(name: str | None) -> None:
    """Print JSON Schemas for configs and the protocol.

    They cover a config, a bot.yaml, a message to a bot, and a bot's reply. With no name, all four
    are printed in one object.
    """
    from harness.authoring.schemas import all_schemas
    from harness.terminal.output import to_json

    schemas = all_schemas()
    click.echo(to_json(schemas[name] if name else schemas, indent=2))
