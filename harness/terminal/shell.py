"""Commands for the user to paste."""

import shlex
from pathlib import Path


def path_argument(path: Path) -> str:
    """One word that neither the shell nor the harness takes for anything but this path."""
    text = str(path)
    return shlex.quote(f"./{text}" if text.startswith(("-", "~", " ")) else text)
