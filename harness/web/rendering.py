"""Fills in the templates. Everything is escaped, and no page may run or load anything else."""

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from harness.games import find_game
from harness.games.presenter import seat_names
from harness.match.records import Conditions, describe_odds
from harness.text import counted, formatted, listed, printable, printable_lines
from harness.web import addresses, charts


def content_policy(scripts: str, styles: str, live: bool = False) -> str:
    return (
        f"default-src 'none'; script-src {scripts}; style-src {styles}; img-src data:; "
        f"base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if live else "")
    )


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def figure(value: float | None, layout: str = ",") -> str:
    return "–" if value is None else formatted(value, layout).replace("-", "−")


def duration(milliseconds: float) -> str:
    if milliseconds >= 1000:
        return f"{round(milliseconds / 1000, 2):g} s"
    return f"{milliseconds:.3g} ms" if milliseconds < 100 else f"{milliseconds:.0f} ms"


def isolated(name: str) -> str:
    """Keep a name that runs from right to left from reordering the sentence around it."""
    is_reversed = any(unicodedata.bidirectional(each) in ("R", "AL", "AN") for each in name)
    return f"\u2068{name}\u2069" if is_reversed else name


def sentence(text: str, names: Iterable[str]) -> str:
    """Make a sentence safe to show, whichever way those names in it run."""
    marked = sorted((n for n in map(printable, names) if isolated(n) != n), key=len, reverse=True)
    pattern = "|".join(map(re.escape, marked))
    return (
        re.sub(pattern, lambda found: isolated(found[0]), printable(text))
        if marked
        else printable(text)
    )


def rules_in_words(conditions: Conditions) -> list[str]:
    game = find_game(conditions.game)
    defaults = game.with_defaults({})
    return [
        game.title,
        f"{conditions.players} players",
        *(
            f"{key.replace('_', ' ')} {value}"
            for key, value in conditions.options.items()
            if defaults.get(key) != value
        ),
        *(["opening from a book"] if conditions.openings else []),
    ]


def _script_data(value: Any) -> Markup:
    """JSON that cannot close the element that holds it."""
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


class Disclosure(NamedTuple):
    seed: bool = False  # The tournament's and each match's.
    logs: bool = False  # The bots' stderr.
    notes: bool | None = None  # And the lines behind their faults. By default, unless aliased.
