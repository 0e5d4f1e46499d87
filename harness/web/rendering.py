"""Fills in the templates. Everything is escaped, and no page may run or load anything else."""

import json
import re
import unicodedata
from base64 import b64encode
from collections.abc import Collection, Iterable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from harness.games import find_game
from harness.games.presenter import seat_names
from harness.match.records import Conditions, describe_odds
from harness.text import counted, formatted, listed, printable, printable_lines
from harness.web import addresses, charts


class Disclosure(NamedTuple):
    """Which private details the pages show."""

    seed: bool = False  # The tournament's seed, and each match's.
    logs: bool = False  # The bots' stderr.
    # The bots' notes, and the lines behind their faults. None shows them unless bots have aliases.
    notes: bool | None = None


def content_policy(scripts: str, styles: str, live: bool = False) -> str:
    """Return a Content-Security-Policy that allows only these sources of scripts and styles.

    A `live` page may also make requests to its own server.
    """
    policy = (
        f"default-src 'none'; script-src {scripts}; style-src {styles}; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    return f"{policy}; connect-src 'self'" if live else policy


def render(template: str, **values: Any) -> str:
    """Render a file of `templates/` with these values."""
    return _environment().get_template(template).render(values)


def standalone_page(
    template: str, files: Collection[Path], is_live: bool = False, **values: Any
) -> str:
    """Render a page that belongs to no site, with the scripts and style sheets `files` inside it.

    Only a page that `is_live` may make requests to its server.
    """
    script = _joined(files, ".js")
    style = _joined(files, ".css")
    policy = content_policy(_hash_source(script), _hash_source(style), is_live)
    inline = {"script": script, "style": style}
    return render(template, site=None, root="", policy=policy, inline=inline, **values)


def _joined(files: Iterable[Path], suffix: str) -> str:
    return "\n".join(file.read_text(encoding="utf-8") for file in files if file.suffix == suffix)


def _hash_source(text: str) -> str:
    """Return the source by which a Content-Security-Policy allows exactly this inline text."""
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def figure(value: float | None, layout: str = ",") -> str:
    """Format a number with a true minus sign. None becomes a dash.

    >>> figure(-1234), figure(0.5, ".0%"), figure(None)
    ('−1,234', '50%', '–')
    """
    return "–" if value is None else formatted(value, layout).replace("-", "−")


def duration(milliseconds: float) -> str:
    """Format a time in milliseconds or seconds, whichever is easier to read.

    >>> duration(0.1234), duration(250), duration(1500)
    ('0.123 ms', '250 ms', '1.5 s')
    """
    if milliseconds >= 1000:
        return f"{round(milliseconds / 1000, 2):g} s"
    return f"{milliseconds:.3g} ms" if milliseconds < 100 else f"{milliseconds:.0f} ms"


def isolated(name: str) -> str:
    """Keep a name that runs from right to left from reordering the sentence around it."""
    is_rtl = any(unicodedata.bidirectional(char) in ("R", "AL", "AN") for char in name)
    return f"\u2068{name}\u2069" if is_rtl else name


def sentence(text: str, names: Iterable[str]) -> str:
    """Make a sentence printable, and isolate any of the `names` in it that run right to left."""
    text = printable(text)
    right_to_left = [name for name in map(printable, names) if isolated(name) != name]
    if not right_to_left:
        return text
    longest_first = sorted(right_to_left, key=len, reverse=True)
    pattern = "|".join(map(re.escape, longest_first))
    return re.sub(pattern, lambda match: isolated(match[0]), text)


def rules_in_words(conditions: Conditions) -> list[str]:
    """Return short phrases for the game, the number of players and each unusual option."""
    game = find_game(conditions.game)
    defaults = game.with_defaults({})
    phrases = [game.title, f"{conditions.players} players"]
    for key, value in conditions.options.items():
        if defaults.get(key) != value:
            phrases.append(f"{key.replace('_', ' ')} {value}")
    if conditions.openings:
        phrases.append("opening from a book")
    return phrases


def _script_data(value: Any) -> Markup:
    """Return JSON that cannot close the script element that holds it."""
    return Markup(json.dumps(value, separators=(",", ":")).replace("<", "\\u003c"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("harness.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(addresses=addresses, charts=charts)
    environment.filters.update(
        counted=counted,
        describe_odds=describe_odds,
        duration=duration,
        figure=figure,
        isolated=isolated,
        listed=listed,
        printable=printable,
        printable_lines=printable_lines,
        rules_in_words=rules_in_words,
        script_data=_script_data,
        seat_names=seat_names,
        sentence=sentence,
        zip=zip,
    )
    return environment
