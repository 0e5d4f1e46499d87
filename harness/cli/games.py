"""`harness games`."""

import click


@click.command()
def games() -> None:
    """List the games, their options and the house bots."""
    from harness.cli.output.terminal import Figure, heading, show, text_table
    from harness.games import find_game, game_names
    from harness.house import ANY_GAME, HOUSE_BOTS
    from harness.text import number_text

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
    rows = [
        [f"builtin:{name}", key, param.game, *(Figure(number_text(number)) for number in param[:3])]
        for name, bot in HOUSE_BOTS.items()
        for key, param in bot.params.items()
    ]
    show(["", *text_table(["house bot", "parameter", "game", "value", "min", "max"], rows)])
