"""`harness report` and `harness serve`."""

from pathlib import Path

import click

from harness.cli import options

_secrets = options.together(
    click.option("--show-seed", is_flag=True, help="Show the seeds, which give away every deal."),
    click.option("--show-logs", is_flag=True, help="Show what the bots wrote to stderr."),
)


@click.command()
@options.config
@click.option("--output", type=options.FOLDER, required=True, help="Write the site here.")
@click.option(
    "--replays",
    type=click.IntRange(0),
    default=120,
    show_default=True,
    metavar="N",
    help="The most replays to include: the latest, upsets and faults.",
)
@_secrets
def report(
    config_path: Path,
    database: Path | None,
    output: Path,
    replays: int,
    show_seed: bool,
    show_logs: bool,
) -> None:
    """Write the results as a web site that needs no server."""
    from harness.cli.sources import config_for_reading
    from harness.terminal.output import show
    from harness.web.disclosure import Disclosure
    from harness.web.report import write_report

    config = config_for_reading(config_path, database)
    show([write_report(config, output, replays, Disclosure(show_seed, show_logs))], err=True)
    show([str(output / "index.html")])


@click.command()
@options.config
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 takes any free one.",
)
@_secrets
def serve(
    config_path: Path,
    database: Path | None,
    host: str,
    port: int,
    show_seed: bool,
    show_logs: bool,
) -> None:
    """Watch the results in a browser, also while they come in."""
    from harness.cli.sources import config_for_reading
    from harness.config.load import load_config
    from harness.web.disclosure import Disclosure
    from harness.web.server import listen

    # Other commands refuse a --database that is not there, but a run may be about to make it.
    if database and not database.exists():
        config = load_config(config_path, database=database, need_bots=False)
    else:
        config = config_for_reading(config_path, database)
    server, address = listen(config, host, port, Disclosure(show_seed, show_logs))
    click.echo(address)
    click.echo("Serving; press Ctrl-C to stop.", err=True)
    server.serve_forever()
    raise KeyboardInterrupt  # The only thing that ends the server, which swallows it.
