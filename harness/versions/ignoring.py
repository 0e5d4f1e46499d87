"""The ignore list. A pattern is for one name, in any letter case, and a folder's ends in `/`."""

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
LITTER = "*.pyc *.o *.tmp *.pid *.sw[op] *.bak *~ .#* core core.[0-9]*"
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
ANYWHERE = " ".join([VERSION_CONTROL, TOOLS, LITTER, LOGS, CREDENTIALS])
# These two are only for the top of a bot's folder.
DOCUMENTS = "docs/ tests/ " + " ".join(
    name + suffix
    for name, suffix in product(("readme", "licen[cs]e", "copying"), ("", ".md", ".rst", ".txt"))
)
BUILD_FOLDERS = "build/ dist/ target/"  # If the bot has a build.


def matches(patterns: str, name: str, is_folder: bool = False) -> bool:
    """Whether one of the lists above holds this name."""
    return bool(_compiled(patterns, is_folder).match(name))


def matches_path(patterns: str, path: str) -> bool:
    """Whether a list holds this file, or a folder on the way to it."""
    *folders, name = PurePath(path).parts
    return matches(patterns, name) or any(matches(patterns, each, True) for each in folders)


def was_ignorable(path: str, own_patterns: tuple[str, ...]) -> bool:
    """Whether the patterns alone leave out the file at this path from a bot's folder."""
    top, _, rest = path.partition("/")
    is_listed = matches_path(ANYWHERE, path) or matches(DOCUMENTS, top, bool(rest))
    return is_listed or gitignore(own_patterns).match_file(path)


@cache
def gitignore(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    """Compile a bot's own `ignore` patterns."""
    from pathspec import GitIgnoreSpec  # It is slow to import, and most commands do without.

    return GitIgnoreSpec.from_lines(patterns)


@cache
def _compiled(patterns: str, is_folder: bool) -> re.Pattern[str]:
    names = [each.rstrip("/") for each in patterns.split() if each.endswith("/") == is_folder]
    return re.compile("|".join(map(fnmatch.translate, names)) or "$^", re.IGNORECASE)
