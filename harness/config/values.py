"""Reads single values as people type them, in a config or on the command line.

For text that it cannot read, or a value out of range, each function raises a UsageError that says
what to write instead.
"""

import os
import posixpath
import re
import unicodedata
from contextlib import suppress
from decimal import Decimal

from harness import limits
from harness.errors import UsageError
from harness.text import shorten
from harness.versions.ignoring import gitignore

_QUANTITY = re.compile(r"\+?([0-9][0-9_,]{0,20}\.?[0-9]{0,20}|\.[0-9]{1,20})\s*([a-z]*)")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+")
_MILLISECONDS = {
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 1),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1000),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60_000),
    **dict.fromkeys(("h", "hour", "hours"), 3_600_000),
}
_BYTES = {
    prefix + suffix: 1 << shift
    for prefix, shift in (("k", 10), ("m", 20), ("g", 30), ("t", 40))
    for suffix in ("", "b", "i", "ib")
}


def _normalized(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def _quantity(text: str) -> tuple[Decimal, str] | None:
    """Split text into a number and its unit, which may be empty, or return None."""
    match = _QUANTITY.fullmatch(_normalized(text))
    if not match:
        return None
    number = match[1].replace("_", "")
    if _THOUSANDS.fullmatch(number):
        raise UsageError(f"the comma in {text} could mean two things; write it without one")
    try:
        return Decimal(number.replace(",", ".")), match[2]
    except ArithmeticError:
        return None


def parse_time(text: str, least_ms: int = 1) -> int:
    """Read a time with its unit, and return it in milliseconds.

    >>> parse_time("1.5s"), parse_time("2 min")
    (1500, 120000)
    """
    number, unit = _quantity(text) or (None, "")
    if number and not unit:  # Only 0 may go without one.
        raise UsageError(f"{text} needs a unit; write {text}s or {text}ms")
    if number is None or (number and unit not in _MILLISECONDS):
        raise UsageError(f"{shorten(text)} is not a time; write one like 500ms, 1.5s or 2min")
    milliseconds = number * _MILLISECONDS.get(unit, 0)
    if not least_ms <= milliseconds <= limits.CLOCK_MS or milliseconds % 1:
        raise UsageError(f"{text} is out of range; use whole milliseconds, {least_ms}ms to 24h")
    return int(milliseconds)


def parse_memory(text: str) -> int | None:
    """Read a memory limit, and return it in bytes, or None for no limit.

    >>> parse_memory("2MB"), parse_memory("none")
    (2097152, None)
    """
    if _normalized(text) in ("none", "off", "unlimited"):
        return None
    number, unit = _quantity(text) or (None, "")
    if number is None or unit not in _BYTES:
        raise UsageError(f"{shorten(text)} is not a size with a unit; write 512MB, 2GB or none")
    size = int(number * _BYTES[unit])
    if not limits.MIB <= size <= 1 << 50:
        raise UsageError(f"{text} is out of range; use 1MB to 1024TB, or none")
    return size


def parse_whole(text: str, least: int, most: int) -> int:
    """Read a whole number from `least` to `most`. Commas or underscores may group its digits."""
    digits = _normalized(text)
    if _THOUSANDS.fullmatch(digits):
        digits = digits.replace(",", "")
    # 1.000 is a thousand in much of the world, so only a short zero fraction is let through.
    match = re.fullmatch(r"([+-]?[0-9][0-9_]{0,30})(\.00?)?", digits)
    number = int(match[1].replace("_", "")) if match else None
    if number is None or not least <= number <= most:
        raise UsageError(f"{shorten(text)} will not do; use a whole number, {least:,} to {most:,}")
    return number


def parse_real(text: str, least: float, most: float) -> float:
    """Read a number from `least` to `most`."""
    with suppress(ValueError):
        number = float(_normalized(text))
        if least <= number <= most:
            return number
    raise UsageError(f"{shorten(text)} will not do; use a number from {least:g} to {most:g}")


def parse_share(text: str) -> float:
    """Read a share above 0 and at most 1, written as 60% or as 0.6."""
    number = _normalized(text).replace(",", ".")
    with suppress(ArithmeticError):
        share = Decimal(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        if 0 < share <= 1:
            return float(share)
    raise UsageError(f"{shorten(text)} is not a share; write one like 60% or 0.6")


def parse_number(text: str) -> float:
    """Read any number. It is an `int` if it is written as one."""
    digits = _normalized(text)
    with suppress(ValueError):
        number = float(digits)
        if abs(number) < 1e15:
            return int(number) if re.fullmatch(r"[+-]?[0-9_]+", digits) else number
    raise UsageError(f"{shorten(text) or 'nothing'} will not do; use a number such as 3 or 0.25")


def parse_flag(text: str) -> bool:
    """Read true or false, which may also be written as yes or no, on or off, y or n, or 1 or 0."""
    if _normalized(text) in ("true", "yes", "on", "y", "1"):
        return True
    if _normalized(text) in ("false", "no", "off", "n", "0"):
        return False
    raise UsageError(f"{shorten(text)} is neither true nor false; use one of those")


def parse_name(text: str) -> str:
    """Read a name that is neither empty nor too long, trimmed and in Unicode's composed form."""
    name = unicodedata.normalize("NFC", text).strip()
    if not 0 < len(name) <= limits.NAME_CHARACTERS or "\0" in name:
        raise UsageError(f"a name takes 1 to {limits.NAME_CHARACTERS} characters of text")
    return name


def parse_text(text: str) -> str:
    """Return the text, unless it has a NUL, undecodable bytes, or curly quotes around it."""
    if re.search("[\0\ud800-\udfff]", text):
        raise UsageError("it holds a NUL, or bytes that are not UTF-8; remove them")
    if text.startswith(("“", "‘", "„")) and text.endswith(("”", "’", "“")):
        raise UsageError(f'{shorten(text)} is in curly quotes; use straight ones (")')
    return text


def parse_pattern(text: str) -> str:
    """Return the text, if it is a valid gitignore pattern."""
    try:
        gitignore((parse_text(text),))
    except (ValueError, re.error):
        raise UsageError(f"{shorten(text)} is not a gitignore pattern") from None
    return text


def parse_path(text: str) -> str:
    """Read a path, which may have Windows' backslashes or begin with `~`."""
    return os.path.expanduser(text.replace("\\", "/"))


def parse_subfolder(text: str) -> str:
    """Read the relative path of a folder, which must lie inside the bot's own."""
    path = posixpath.normpath(parse_text(text).strip().replace("\\", "/"))
    if path == "." or path.partition("/")[0] in ("", "..", "~"):
        raise UsageError(f"{shorten(text)} will not do; name a folder inside the bot's own")
    return path


def parse_seed(text: str) -> str:
    """Read a seed. Any text will do, and numbers are equal however they are written."""
    digits = _normalized(text).replace("_", "")
    if re.fullmatch(r"[+-]?[0-9]{1,100}", digits):
        return str(int(digits))
    if not text.strip():
        raise UsageError("a seed cannot be empty; leave it out to have one drawn")
    return parse_text(text.strip())
