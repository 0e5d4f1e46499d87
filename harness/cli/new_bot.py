"""`harness new-bot`."""

from pathlib import Path

import click

from harness.cli import options

LANGUAGES = ("python", "javascript", "cpp", "rust", "java")


@click.command()
@click.argument("folder", type=options.FOLDER)
@click.option(
    "--language",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    default=LANGUAGES[0],
    show_default=True,
)
def new_bot(folder: Path, language: str) -> None:
    """Write a working bot for both games, to make your own."""
    from harness.authoring.kits import file_to_edit, missing_toolchain, write_kit
    from harness.cli.output.terminal import path_argument, show

    write_kit(language, folder)
    bot = path_argument(folder)
    show(
        [
            f"Wrote {folder}. Its play is in {folder / file_to_edit(language)}. Next:",
            f"  harness check-bot {bot}",
            f"  harness match blokus {bot} builtin:greedy",
            f"  harness match modern_art {bot} builtin:greedy builtin:random",
        ]
    )
    if problem := missing_toolchain(folder):
        show([f"Warning: {problem}"], err=True)
