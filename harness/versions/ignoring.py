"""The names that are left out of a bot's version.

Each list is a string of glob patterns with spaces between them. A pattern matches a single name, in
any letter case. A pattern that ends in `/` matches only folders, and any other only files.
"""

import fnmatch
import re
from functools import cache
from itertools import product
from pathlib import PurePath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

VERSION_CONTROL = ".git .git/ .gitignore .gitattributes .gitmodules .gitkeep .github/ .hg/ .svn/"
TOOLS = """
    .idea/ .vscode/ .vs/ .editorconfig .ds_store ._* thumbs.db desktop.ini .coverage .harness-*
    __pycache__/ .*_cache/ .hypothesis/ .ipynb_checkpoints/ .tox/ .gradle/ node_modules/
"""
TEMPORARY = "*.pyc *.o *.tmp *.pid *.sw[op] *.bak *~ .#* core core.[0-9]*"
LOGS = "*.log *.log.[0-9]* nohup.out " + " ".join(
    f"{prefix}{stem}.{suffix}"
    for prefix, stem, suffix in product(
        ("", "*[-_.]"), ("log", "logs", "log[0-9]*", "log[-_.][0-9]*"), ("txt", "json*", "csv")
    )
)
LOG_FOLDERS = "log/ logs/"  # Unless source files lie directly in them.
ENV_FILES = ".env .env.*"
CREDENTIALS = f"""
    {ENV_FILES} .envrc .ssh/ .aws/ .azure/ .gnupg/ .kube/ .docker/ .netrc .npmrc .pypirc .pgpass
    .git-credentials credentials credentials.json credentials.toml
    id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p12 *.pfx *.jks
"""
ANYWHERE = " ".join([VERSION_CONTROL, TOOLS, TEMPORARY, LOGS, CREDENTIALS])
# These two are only for the top of a bot's folder.
DOCUMENTS = "docs/ tests/ " + " ".join(
    name + suffix
    for name, suffix in product(("readme", "licen[cs]e", "copying"), ("", ".md", ".rst", ".txt"))
)
BUILD_FOLDERS = "build/ dist/ target/"  # If the bot has a build.


def matches(patterns: str, name: str, is_folder: bool = False) -> bool:
    """Whether a list of patterns matches the name of this file or folder.

    >>> matches(LOGS, "Game_Log.txt"), matches(LOG_FOLDERS, "logs", is_folder=False)
    (True, False)
    """
    return bool(_compiled(patterns, is_folder).match(name))


def matches_path(patterns: str, path: str) -> bool:
    """Whether a list of patterns matches this file, or any of the folders in its path."""
    *folders, name = PurePath(path).parts
    return matches(patterns, name) or any(matches(patterns, folder, True) for folder in folders)


def was_ignorable(path: str, own_patterns: tuple[str, ...]) -> bool:
    """Whether a file would be ignored for its path alone, which is relative to a bot's folder.

    `own_patterns` are those of the bot's `ignore` key.
    """
    top, _, rest = path.partition("/")
    is_listed = matches_path(ANYWHERE, path) or matches(DOCUMENTS, top, bool(rest))
    return is_listed or gitignore(own_patterns).match_file(path)


@cache
def gitignore(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    """Compile the patterns of a bot's `ignore` key. A bad one raises ValueError or re.error."""
    from pathspec import GitIgnoreSpec  # It is slow to import, and most commands do without.

    return GitIgnoreSpec.from_lines(patterns)


@cache
def _compiled(patterns: str, is_folder: bool) -> re.Pattern[str]:
    names = [name.rstrip("/") for name in patterns.split() if name.endswith("/") == is_folder]
    return re.compile("|".join(map(fnmatch.translate, names)) or "$^", re.IGNORECASE)
