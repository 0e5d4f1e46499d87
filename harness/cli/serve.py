"""`harness serve`."""

from pathlib import Path

import click

from harness.cli import options


@click.command(epilog=options.RESULTS_HELP)
@options.config
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="The address to listen on.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    metavar="N",
    help="The port to listen on. 0 takes any free one.",
)
@options.secrets
def serve(
    config_path: Path,
    database: Path | None,
    host: str,
    port: int,
    show_seed: bool,
    show_logs: bool,
    notes: bool | None,
) -> None:
    """Show the results in a browser, even during a run."""
    from harness.api.results import Results
    from harness.config.load import load_config
    from harness.web.rendering import Disclosure
    from harness.web.server import serve_site

    # Other commands refuse a --database that is not there, but a run may be about to make it.
    if database and not database.exists():
        results = Results(config_path, load_config(config_path, database=database, need_bots=False))
    else:
        results = options.results(config_path, database)
    server, address = serve_site(results, host, port, Disclosure(show_seed, show_logs, notes))
    click.echo(address)
    click.echo("Serving; press Ctrl-C to stop.", err=True)
    server.run()
    raise KeyboardInterrupt  # Only Ctrl-C ends the server, which swallows the exception.
