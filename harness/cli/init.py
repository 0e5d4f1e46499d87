"""`harness init`."""

from pathlib import Path

import click


@click.command()
@click.argument("path", metavar="[PATH]", type=click.Path(path_type=Path), required=False)
@click.option(
    "--example",
    metavar="NAME",
    help="Write the folder of a guide instead: contest, imitation or lowest_unique.",
)
def init(path: Path | None, example: str | None) -> None:
    """Write the config for a new league.

    The file is league.yaml, unless you name another. Add your bots to it, and then play it with
    `harness tournament`.
    """
    from harness.authoring.examples import write_example, write_starter_config
    from harness.cli.output.terminal import path_argument, show

    if example:
        folder = path or Path(example)
        write_example(example, folder)
        show([f"Wrote the folder {folder}. To work in it, run: cd {path_argument(folder)}"])
    else:
        path = path or Path("league.yaml")
        write_starter_config(path)
        show([f"Wrote {path}. Add your bots to it, then run: harness tournament {path}"])
