"""What the name of a file in a hand-in says about it."""

import os
import re
import unicodedata
from pathlib import PurePath

from harness import limits
from harness.versions import ignoring

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_OTHER_ARCHIVE = re.compile(r"\.(rar|7z|zipx|sitx?|dmg|cab|tar\.(zst|lz4?|lzma|z))$", re.IGNORECASE)
ARCHIVE_KINDS = "zip, tar, tar.gz, tar.bz2 or tar.xz"
MANIFEST = re.compile(r"bot\.ya?ml(\.txt)?", re.IGNORECASE)  # Notepad may add the last part.

_SOURCE = re.compile(r"\.(py|[cm]?js|c|cc|cpp|cxx|rs|java|sh|rb|pl)", re.IGNORECASE)
_HEADER = re.compile(r"\.(h|hh|hpp|hxx)", re.IGNORECASE)
_COMPILED = re.compile(r"\.(exe|out|bin|jar|class)", re.IGNORECASE)
_CLUTTER = re.compile(
    r"__macosx|\.ds_store|\._.*|thumbs\.db|desktop\.ini|\.git|\.idea|\.vscode|~\$.*", re.IGNORECASE
)
_FOR_READERS = re.compile(
    r"readme|licen[cs]e|copying|report"
    r"|.*\.(txt|md|rst|html?|pdf|docx?|odt|rtf|pages|pptx?|png|jpe?g|gif|bmp|svg|webp|heic|mp4|mov)",
    re.IGNORECASE,
)
_FOR_TOOLS = re.compile(
    r"requirements\.txt|cmakelists\.txt|bot\.ya?ml\.txt|.*\.py\.txt", re.IGNORECASE
)


def is_clutter(name: str) -> bool:
    """Whether an operating system or an editor made the file or folder of this name."""
    return bool(_CLUTTER.fullmatch(name))


def is_source(path: PurePath) -> bool:
    """Whether a file is source code in a language that the harness can run. A header is not."""
    return bool(_SOURCE.fullmatch(path.suffix))


def is_code(path: PurePath) -> bool:
    """Whether a file is source code or a header."""
    return is_source(path) or bool(_HEADER.fullmatch(path.suffix))


def is_archive(name: str) -> bool:
    """Whether a file is an archive, even of a kind that cannot be read."""
    return bool(ARCHIVE.search(name) or _OTHER_ARCHIVE.search(name))


def is_incidental(name: str) -> bool:
    """Whether a file is a text, a document, a picture, a log or a backup.

    A bot may read such a file as data, but it is never code.

    >>> is_incidental("report.pdf"), is_incidental("requirements.txt")
    (True, False)
    """
    if _FOR_TOOLS.fullmatch(name):
        return False
    is_litter = ignoring.matches(f"{ignoring.TEMPORARY} {ignoring.LOGS}", name)
    return is_litter or bool(_FOR_READERS.fullmatch(name))


def is_file_name(text: str) -> bool:
    """Whether a text ends as the name of an upload does, and not as a name like `ann.lee`."""
    path = PurePath(text)
    is_program = is_code(path) or bool(_COMPILED.fullmatch(path.suffix))
    return is_program or is_archive(text) or is_incidental(text)


def readable_name(name: str) -> str:
    """Decode a file's name, whatever its bytes, with accents composed as people type them."""
    try:
        return unicodedata.normalize("NFC", os.fsencode(name).decode())
    except UnicodeDecodeError:
        return os.fsencode(name).decode("latin-1")


def as_bot_name(text: str) -> str:
    """Shorten a text to a bot's name, leaving room for a suffix that makes the name unique."""
    return text.strip()[: limits.NAME_CHARACTERS - 20].strip() or "unnamed"


def name_of(entry: str, is_folder: bool = False) -> str:
    """Return the name of the bot that a plain hand-in is. A file's suffix is dropped.

    >>> name_of("ann.tar.gz"), name_of("ann.lee", is_folder=True)
    ('ann', 'ann.lee')
    """
    name = readable_name(entry)
    if not is_folder:
        name = ARCHIVE.sub("", name) if ARCHIVE.search(name) else PurePath(name).stem
    return as_bot_name(name)
