"""`harness new-bot`."""

from pathlib import Path

import click

from harness.cli import options

LANGUAGES = ("python", "javascript", "cpp", "rust", "java")
_RIVALS = {"blokus": "builtin:greedy", "modern_art": "builtin:greedy builtin:random"}


@click.command()
@click.argument("folder", type=options.FOLDER)
@click.option(
    "--language",
    type=click.Choice([*LANGUAGES, "llm"], case_sensitive=False),
    default=LANGUAGES[0],
    show_default=True,
    help="The bot's language. With llm, a language model chooses the moves.",
)
@click.option(
    "--search", is_flag=True, help="Include the games' rules, and a search that looks ahead."
)
def new_bot(folder: Path, language: str, search: bool) -> None:
    """Create a working bot for you to edit.

    FOLDER gets the bot's source code, and a bot.yaml that says how to start it.
    """
    from harness.authoring.kits import file_to_edit, missing_toolchain, write_kit
    from harness.cli.output.terminal import path_argument, show

    manifest = write_kit(language, folder, search)
    bot = path_argument(folder)
    matches = [f"harness match {game} {bot} {_RIVALS[game]}" for game in manifest.games]
    steps = [f"harness check-bot {bot}", *matches]
    if language == "llm":  # `check-bot` would make thousands of requests.
        steps = [
            "export OPENAI_BASE_URL=http://127.0.0.1:8080/v1  # Your server's address.",
            "export OPENAI_API_KEY=...  # If it needs one.",
            *(f"{match} --move-time 5min --startup-time 5min" for match in matches),
        ]
    show([f"Wrote {folder}. Its play is in {folder / file_to_edit(language)}. Next:"])
    show([f"  {step}" for step in steps])
    if problem := missing_toolchain(language, manifest, folder):
        show([f"Warning: {problem}"], err=True)
