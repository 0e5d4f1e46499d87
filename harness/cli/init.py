"""`harness init`."""

from pathlib import Path

import click

from harness.cli import options


@click.command()
@click.argument("path", metavar="[CONFIG]", type=options.FILE, default="league.yaml")
def init(path: Path) -> None:
    """Write the config for a new league.

    The file is league.yaml, unless you name another. Add your bots to it, and then play it with
    `harness tournament`.
    """
    from harness.cli.output.terminal import show
    from harness.errors import UsageError

    if path.exists():
        raise UsageError(f"{path} already exists; give another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((Path(__file__).parents[1] / "config" / "starter.yaml").read_bytes())
    show([f"Wrote {path}. Add your bots to it, then run: harness tournament {path}"])
