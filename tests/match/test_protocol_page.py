"""protocol.md says what the harness does."""

import json
import re

import jsonschema
import pytest

from harness.authoring.schemas import all_schemas
from harness.match.records import FaultKind, MatchSetup
from tests.support.cli import ROOT, match_result
from tests.support.matches import FakePlayer, house, play

PAGE = (ROOT / "protocol.md").read_text()
SECTIONS = {"blokus": "Blokus", "modern_art": "Modern Art"}


def section(title):
    return PAGE.split(f"\n## {title}\n")[1].split("\n## ")[0]


def rows(text, header):
    """The cells of the table whose first column has this header."""
    table = re.search(rf"^\| {header} \|.*\n\|[-|]+\n((?:\|.*\n)+)", text, re.MULTILINE)[1]
    return [line.split("|")[1:-1] for line in table.splitlines()]


def names(cell):
    return re.findall(r"`(\w+)`", cell)


def first_column(text, header):
    return {name for cells in rows(text, header) for name in names(cells[0])}


def first_legal(message):
    return {"id": message.get("id"), "action": message.get("legal", [None])[0]}


@pytest.fixture(scope="module", params=list(SECTIONS))
def traffic(request):
    """A game's name, and messages and replies that between them use all of its protocol."""
    game, messages, replies = request.param, [], []
    for seed in range(3):
        bot = house("greedy")

        def omitting_nothing(message, bot=bot):
            replies.append(bot.respond(message))
            return (replies[-1] or {}) | {"omit": []}

        spy = FakePlayer(omitting_nothing)
        quitter = FakePlayer(lambda message: {"id": message["id"]})
        options = {"opening": 1} if game == "blokus" else {}
        setup = MatchSetup(params=({"share": 0.7, "depth": 3}, {}, {}, {}) * (seed == 0))
        play(game, [spy, house("random"), house("greedy"), quitter], seed, setup=setup, **options)
        messages += spy.messages
    return game, messages, [reply for reply in replies if reply]


@pytest.mark.parametrize("game", SECTIONS)
def test_the_opening_bot_plays(game, tmp_path):
    source = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
    assert len(source.splitlines()) <= 12
    (tmp_path / "bot.py").write_text(source)
    result = match_result(game, "bot.py", "bot.py", "builtin:greedy", cwd=tmp_path)
    assert result["faults"] == []
    assert min(result["ranks"]) == 1


@pytest.mark.parametrize(
    "game, players, options", [("blokus", 2, {"variant": "duo"}), ("modern_art", 3, {})]
)
def test_the_examples_are_real_messages(game, players, options):
    example = section(SECTIONS[game])
    sent = [re.escape(line).replace("…", ".*") for line in re.findall("^→ (.*)", example, re.M)]
    replies = [json.loads(line) for line in re.findall("^← (.*)", example, re.M)]
    assert len(sent) == 3
    assert len(replies) == 2

    def as_shown(message):
        return next((r for r in replies if r["id"] == message.get("id")), first_legal(message))

    channels = [FakePlayer(as_shown if seat == 1 else first_legal) for seat in range(players)]
    assert not play(game, channels, seed=4, **options).result.faults
    lines = channels[1].lines
    for pattern, line in zip(sent, [lines[0], lines[1], lines[-1]], strict=True):
        assert re.fullmatch(pattern, line.decode().strip())


def test_every_field_and_event_is_on_the_page(traffic):
    game, messages, _ = traffic
    text = section(SECTIONS[game])
    for kind in ("start", "act", "end"):
        fields = {key for m in messages if m["type"] == kind for key in m} - {"type", "id"}
        assert fields == first_column(PAGE.split(f"### `{kind}`")[1], "Field")
    for part in ("options", "facts", "turn", "view"):
        assert {key for m in messages for key in m.get(part, ())} == first_column(text, f"`{part}`")
    events = {e["type"]: list(e)[1:] for m in messages for e in m.get("events", ())}
    listed = rows(text, "Event") + rows(section("Faults"), "Event")
    assert events == {names(cells[0])[0]: names(cells[1]) for cells in listed}
    if game == "modern_art":
        acts = [m for m in messages if m["type"] == "act"]
        assert {key for m in acts for key in m["view"]["lot"] or ()} == first_column(text, "`lot`")
        assert {m["turn"]["phase"] for m in acts} == first_column(text, "Phase")
    assert first_column(section("Faults"), "`kind`") == set(FaultKind.__args__)


def test_the_schemas_fit_real_traffic_and_refuse_the_wrong(traffic):
    _, messages, replies = traffic
    schemas = all_schemas()
    for name, good in (("message", messages[::7] + messages[-1:]), ("reply", replies[::7])):
        jsonschema.Draft202012Validator.check_schema(schemas[name])
        validator = jsonschema.Draft202012Validator(schemas[name])
        for each in good:
            validator.validate(each)
    is_valid = jsonschema.Draft202012Validator(schemas["message"]).is_valid
    for wrong in ({"view": {}}, {"events": [{"type": "out"}]}, {"legal": [7]}, {"id": "2"}):
        assert not is_valid(messages[1] | wrong)
    assert not jsonschema.Draft202012Validator(schemas["reply"]).is_valid({"id": 1, "omit": ["x"]})
