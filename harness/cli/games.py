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
        players = f"{game.players[0]} to {game.players[-1]} players"
        show([heading(f"{game.name}: {game.title}, {players}")])
        rows = [[name, option.describe(), option.help] for name, option in game.options.items()]
        if rows:
            show(text_table(["option", "values, the default first", ""], rows))
        show([""])
    rows = [
        [f"builtin:{name}", ", ".join(bot.classes).replace(ANY_GAME, "any"), bot.help]
        for name, bot in HOUSE_BOTS.items()
    ]
    show(text_table(["house bot", "games", ""], rows))
    rows = []
    for name, bot in HOUSE_BOTS.items():
        for key, param in bot.params.items():
            figures = [Figure(number_text(n)) for n in (param.value, param.min, param.max)]
            rows.append([f"builtin:{name}", key, param.game, *figures])
    show(["", *text_table(["house bot", "parameter", "game", "value", "min", "max"], rows)])
