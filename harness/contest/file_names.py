"""What the name of a file in a hand-in says about it."""

import os
import re
import unicodedata
from pathlib import PurePath

from harness import limits
from harness.versions import ignoring

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
OTHER_ARCHIVE = re.compile(r"\.(rar|7z|zipx|sitx?|dmg|cab|tar\.(zst|lz4?|lzma|z))$", re.IGNORECASE)
ARCHIVE_KINDS = "zip, tar, tar.gz, tar.bz2 or tar.xz"
MANIFEST = re.compile(r"bot\.ya?ml(\.txt)?", re.IGNORECASE)  # Notepad may add the last part.

_SOURCE = re.compile(r"\.(py|[cm]?js|c|cc|cpp|cxx|rs|java|sh|rb|pl)", re.IGNORECASE)
_HEADER = re.compile(r"\.(h|hh|hpp|hxx)", re.IGNORECASE)
_CLUTTER = re.compile(
    r"__macosx|\.ds_store|\._.*|thumbs\.db|desktop\.ini|\.git|\.idea|\.vscode|~\$.*", re.IGNORECASE
)
_FOR_READERS = re.compile(
    r"readme|licen[cs]e|copying|report"
    r"|.*\.(txt|md|rst|html?|pdf|docx?|odt|rtf|pages|pptx?|png|jpe?g|gif|bmp|svg|webp|heic|mp4|mov)",
    re.IGNORECASE,
)
_FOR_TOOLS = re.compile(r"requirements\.txt|cmakelists\.txt|bot\.ya?ml\.txt|.*\.py\.txt", re.I)


def is_clutter(name: str) -> bool:
    """Whether a system or an editor put it there."""
    return bool(_CLUTTER.fullmatch(name))


def is_source(path: PurePath) -> bool:
    return bool(_SOURCE.fullmatch(path.suffix))


def is_code(path: PurePath) -> bool:
    """Whether it is a source file or a header."""
    return is_source(path) or bool(_HEADER.fullmatch(path.suffix))


def is_archive(name: str) -> bool:
    """Whether it is an archive, even of a kind that cannot be read."""
    return bool(ARCHIVE.search(name) or OTHER_ARCHIVE.search(name))


def is_incidental(name: str) -> bool:
    """Whether it is a text, a document, a picture, a log or a backup: perhaps data, never code."""
    if _FOR_TOOLS.fullmatch(name):
        return False
    is_litter = ignoring.matches(f"{ignoring.LITTER} {ignoring.LOGS}", name)
    return is_litter or bool(_FOR_READERS.fullmatch(name))


def readable_name(name: str) -> str:
    """Make text of a name from a disk, whatever its bytes, in the form in which people type it."""
    try:
        return unicodedata.normalize("NFC", os.fsencode(name).decode())
    except UnicodeDecodeError:
        return os.fsencode(name).decode("latin-1")


def as_bot_name(text: str) -> str:
    """Cut a name short enough to leave room for what tells namesakes apart."""
    return text.strip()[: limits.NAME_CHARACTERS - 20].strip() or "unnamed"


def name_of(entry: str, is_folder: bool = False) -> str:
    """Name a bot after its hand-in, less any suffix."""
    name = readable_name(entry)
    if not is_folder:
        name = ARCHIVE.sub("", name) if ARCHIVE.search(name) else PurePath(name).stem
    return as_bot_name(name)
