"""Single values as people type them, in a config or on the command line."""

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


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def _quantity(text: str) -> tuple[Decimal, str] | None:
    match = _QUANTITY.fullmatch(_plain(text))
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
    """Read a time, and give it in milliseconds."""
    number, unit = _quantity(text) or (None, "")
    if number and not unit:
        raise UsageError(f"{text} needs a unit; write {text}s or {text}ms")
    if number is None or (number and unit not in _MILLISECONDS):
        raise UsageError(f"{shorten(text)} is not a time; write one like 500ms, 1.5s or 2min")
    milliseconds = number * _MILLISECONDS.get(unit, 0)
    if not least_ms <= milliseconds <= limits.CLOCK_MS or milliseconds % 1:
        raise UsageError(f"{text} is out of range; use whole milliseconds, {least_ms}ms to 24h")
    return int(milliseconds)


def parse_memory(text: str) -> int | None:
    """Read a memory limit, and give it in bytes, or None for no limit."""
    if _plain(text) in ("none", "off", "unlimited"):
        return None
    number, unit = _quantity(text) or (None, "")
    if number is None or unit not in _BYTES:
        raise UsageError(f"{shorten(text)} is not a size with a unit; write 512MB, 2GB or none")
    size = int(number * _BYTES[unit])
    if not limits.MIB <= size <= 1 << 50:
        raise UsageError(f"{text} is out of range; use 1MB to 1024TB, or none")
    return size


def parse_whole(text: str, least: int, most: int) -> int:
    digits = _plain(text)
    if _THOUSANDS.fullmatch(digits):
        digits = digits.replace(",", "")
    # 1.000 is a thousand in much of the world, so only a short zero fraction is let through.
    match = re.fullmatch(r"([+-]?[0-9][0-9_]{0,30})(\.00?)?", digits)
    number = int(match[1].replace("_", "")) if match else None
    if number is None or not least <= number <= most:
        raise UsageError(f"{shorten(text)} will not do; use a whole number, {least:,} to {most:,}")
    return number


def parse_real(text: str, least: float, most: float) -> float:
    try:
        if least <= (number := float(_plain(text))) <= most:
            return number
    except ValueError:
        pass
    raise UsageError(f"{shorten(text)} will not do; use a number from {least:g} to {most:g}")


def parse_share(text: str) -> float:
    """Read a share, written as 60% or as 0.6."""
    number = _plain(text).replace(",", ".")
    with suppress(ArithmeticError):
        share = Decimal(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        if 0 < share <= 1:
            return float(share)
    raise UsageError(f"{shorten(text)} is not a share; write one like 60% or 0.6")


def parse_number(text: str) -> float:
    """Read any number. It is an `int` if it is written as one."""
    with suppress(ValueError):
        if abs(number := float(_plain(text))) < 1e15:
            return int(number) if re.fullmatch(r"[+-]?[0-9_]+", _plain(text)) else number
    raise UsageError(f"{shorten(text) or 'nothing'} will not do; use a number such as 3 or 0.25")


def parse_flag(text: str) -> bool:
    if _plain(text) in ("true", "yes", "on", "y", "1"):
        return True
    if _plain(text) in ("false", "no", "off", "n", "0"):
        return False
    raise UsageError(f"{shorten(text)} is neither true nor false; use one of those")


def parse_name(text: str) -> str:
    name = unicodedata.normalize("NFC", text).strip()
    if not 0 < len(name) <= limits.NAME_CHARACTERS or "\0" in name:
        raise UsageError(f"a name takes 1 to {limits.NAME_CHARACTERS} characters of text")
    return name


def parse_text(text: str) -> str:
    if re.search("[\0\ud800-\udfff]", text):
        raise UsageError("it holds a NUL, or bytes that are not UTF-8; remove them")
    if text.startswith(("“", "‘", "„")) and text.endswith(("”", "’", "“")):
        raise UsageError(f'{shorten(text)} is in curly quotes; use straight ones (")')
    return text


def parse_pattern(text: str) -> str:
    """Check a gitignore pattern."""
    try:
        gitignore((parse_text(text),))
    except (ValueError, re.error):
        raise UsageError(f"{shorten(text)} is not a gitignore pattern") from None
    return text


def parse_subfolder(text: str) -> str:
    """Read the path of a folder that must lie inside a bot's."""
    path = posixpath.normpath(parse_text(text).strip().replace("\\", "/"))
    if path == "." or path.partition("/")[0] in ("", "..", "~"):
        raise UsageError(f"{shorten(text)} will not do; name a folder inside the bot's own")
    return path


def parse_seed(text: str) -> str:
    """Read a seed. Any text will do, and numbers are equal however they are written."""
    if re.fullmatch(r"[+-]?[0-9]{1,100}", digits := _plain(text).replace("_", "")):
        return str(int(digits))
    if not text.strip():
        raise UsageError("a seed cannot be empty; leave it out to have one drawn")
    return parse_text(text.strip())
