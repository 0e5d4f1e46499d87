"""Small helpers for writing text that people read, and for making a bot's text safe to print."""

import json
import unicodedata
from collections.abc import Sequence

from harness.errors import UsageError

# Marks that reorder or break a line, beyond the control characters.
_LAYOUT_MARKS = [0x61C, 0x200E, 0x200F, *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_CONTROL_CHARACTERS = [*range(0x20), *range(0x7F, 0xA0)]
_SURROGATES = range(0xD800, 0xE000)
_ESCAPES = {code: f"\\x{code:02x}" for code in _CONTROL_CHARACTERS}
_ESCAPES |= {code: f"\\u{code:04x}" for code in [*_LAYOUT_MARKS, *_SURROGATES]}


def decode_text(data: bytes, name: str) -> str:
    """Decode a file that an editor or a spreadsheet saved, or raise UsageError with its `name`."""
    from charset_normalizer import from_bytes  # It is slow to import, and seldom needed.

    best = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if best is None:
        raise UsageError(f"{name} is not UTF-8, UTF-16 or Windows-1252 text; save it as UTF-8")
    return str(best)


def number_text(number: float) -> str:
    """Write a number to six significant figures, but never round a digit before the point.

    >>> number_text(0.12345678), number_text(12345678.9)
    ('0.123457', '12345679')
    """
    return f"{number:.0f}" if number % 1 == 0 or abs(number) >= 1e5 else f"{number:g}"


def printable(text: str) -> str:
    """Make text one line, in which no control character or escape sequence can take effect."""
    return text.translate(_ESCAPES)


def printable_lines(text: str) -> str:
    """Make text safe as `printable` does, but keep its line breaks and indentation."""
    lines = text.replace("\r\n", "\n").expandtabs(4).split("\n")
    return "\n".join(map(printable, lines))


def shorten(text: str, limit: int = 80) -> str:
    """Cut a text down to `limit` characters, with three dots at the end if it was longer."""
    return text if len(text) <= limit else text[: limit - 3] + "..."


def quote(value: object) -> str:
    """Write a value that a bot sent as short JSON, for an error message."""
    try:
        return shorten(json.dumps(value))
    except (RecursionError, TypeError, ValueError):
        return "that value"


def formatted(number: float, layout: str) -> str:
    """Format a number by a format specification, with no minus sign if it rounds to 0.

    >>> formatted(-0.001, ".2f")
    '0.00'
    """
    text = number_text(number) if layout == "g" else format(number, layout)
    rounds_to_zero = not text.strip("-0.%")
    return format(abs(number), layout) if rounds_to_zero else text


def counted(count: int, noun: str, plural: str = "") -> str:
    """Write a count with its noun. `plural` is for a noun whose plural is irregular.

    >>> counted(1, "bot"), counted(1200, "match"), counted(2, "person", "people")
    ('1 bot', '1,200 matches', '2 people')
    """
    if count == 1:
        return f"1 {noun}"
    if not plural:
        plural = f"{noun}es" if noun.endswith("ch") else f"{noun}s"
    return f"{count:,} {plural}"


def listed(names: Sequence[str], most: int, joiner: str = "and") -> str:
    """Join names as "a, b and c", or as "a, b and 7 more" if there are over `most`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    all_but_last = ", ".join(names[:-1])
    return f" {joiner} ".join(filter(None, [all_but_last, *names[-1:]]))


def name_key(name: str) -> str:
    """Normalize a name, so that `Modern Art`, `modern-art` and `modern_art` are the same."""
    name = unicodedata.normalize("NFKC", name)
    return "_".join(name.lower().replace("-", " ").replace("_", " ").split())
