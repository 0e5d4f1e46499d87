import codecs
import os

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.authoring.schemas import all_schemas
from harness.config.document import ConfigError
from harness.config.load import load_config
from harness.config.values import parse_memory, parse_time, parse_whole
from harness.errors import UsageError
from harness.match.records import Clocks
from tests.support.cli import ROOT, harness
from tests.support.fuzzing import SEEDED, json_values

CLEAN = """\
name: Лига 围棋
seed: 7
time: {move: 500ms}
memory: 1GB
bots:
  random: builtin:random
  mine:
    command: [sh, -c, "cat"]
    env: {THREADS: "1"}
divisions:
  - game: modern_art
    players: 3
    options: {deck: boxed}
    matches_per_bot: 1000
"""
SHORT = "bots: {a: builtin:random, b: builtin:greedy}\ndivisions: [{game: blokus}]\n"


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "league.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(path)

    return load


def problems(load, content):
    with pytest.raises(ConfigError) as error:
        load(content)
    return [(place.line, message) for place, message in error.value.problems]


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-32"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n\t\n"),
        CLEAN.replace("  ", "\u00a0\u00a0"),
        f"---\n{CLEAN}...\n",
        CLEAN.rstrip() + "\x1a",
        CLEAN.replace("modern_art", "Modern Art").replace("boxed", "Boxed"),
        CLEAN.replace("modern_art", "modern-art").replace("matches_per_bot", "Matches-Per-Bot"),
        CLEAN.replace("500ms", "0.5s").replace("1GB", "1024 MiB").replace("1000", "'1,000'"),
        CLEAN.replace("seed: 7", "seed: '007'\nsandbox: No\ndatabase:").replace('"1"', "1"),
        CLEAN.replace("- game: modern_art", "- <<: {game: modern_art, players: 5}"),
    ],
    ids=range(15),
)
def test_as_people_type_and_save_it(load, content):
    assert load(content) == load(CLEAN)


def test_the_clean_one(load, tmp_path):
    config = load(CLEAN)
    (division,) = config.divisions
    assert (config.name, config.seed, config.resources.memory) == ("Лига 围棋", "7", 2**30)
    assert config.database == tmp_path.resolve() / "league.db"
    assert (division.name, division.matches_per_bot) == ("modern_art-3p", 1000)
    assert division.conditions.clocks == Clocks(500, 5000, 10_000)
    assert division.conditions.options == {"deck": "boxed", "double_payment": "adder"}
    assert config.trueskill.tau == 0


def test_names_stay_as_typed(load):
    names = ["no", "on", "010", "1.10", "null", "2026-01-01", "~", "1e3", "ボット"]
    lines = "".join(f"  {name}: builtin:random\n" for name in names)
    config = load(f"bots:\n{lines}divisions: [{{game: blokus, name: off, bots: [no, 1.10]}}]")
    assert list(config.bots) == names
    assert (config.divisions[0].name, config.divisions[0].bots) == ("off", ("no", "1.10"))


def test_every_error_is_listed_at_once_with_its_line_and_a_way_out(load):
    found = problems(
        load,
        "tiem: {move: 1s}\n"
        "time: {move: 5}\n"
        "bots:\n"
        "  a: builtin:gredy\n"
        "  b: ./missing --fast\n"
        "  a: builtin:random\n"
        "\tc: builtin:random\n"
        "divisions:\n"
        "  - game: blokus\n"
        "    players: 5\n"
        "    options: {varient: duo}\n"
        "    rounds: 3\n"
        "  - game: chess\n"
        "  - players: 3\n",
    )
    expected = {
        1: "did you mean time?",
        2: "write 5s or 5ms",
        4: "did you mean greedy?",
        5: "bot b: cannot start `./missing --fast`",
        6: "duplicate of line 4",
        7: "use spaces",
        10: "takes 2 to 4 players, not 5",
        11: "did you mean variant?",
        12: "format: swiss",
        13: "choose from blokus, modern_art",
        14: "game is missing",
    }
    assert [line for line, _ in found] == list(expected)
    assert all(expected[line] in message for line, message in found)


BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n"
    for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    "content, complaint",
    [
        ("", "bots is missing"),
        ("- a list", "expected a mapping"),
        (SHORT + "---\n" + SHORT, "second document"),
        (SHORT + "name: 'open", "quoted scalar"),
        (SHORT + "name: a: b", "quote any value"),
        (SHORT + "name: “curly”", "curly quotes"),
        (SHORT + "name: !!python/object:os.system x", "no meaning here"),
        (SHORT + "name: *nowhere", "no &nowhere"),
        (SHORT + "name: &a [*a]", "no &a"),
        (SHORT + "sandbox:", "it is empty"),
        (SHORT + "sandbox: ture", "neither true nor false"),
        (SHORT + "memory: 512", "size with a unit"),
        (SHORT + "time: {move:1s}", "space after the colon"),
        (SHORT + "trueskill: {draw_probability: 0}", "from 0.001"),
        (SHORT + "trueskill: {tau: .nan}", "use a number"),
        ((SHORT + "name: café").encode("cp1252"), "save the file as UTF-8"),
        (SHORT.replace("{game: blokus}", "{game: blokus}, {game: Blokus}"), "two divisions"),
        (SHORT.replace("blokus", "blokus, players: 4, options: {variant: duo}"), "takes 2 players"),
        (SHORT.replace("blokus", "blokus, bots: [a, c]"), "no bot called c"),
        (SHORT.replace("blokus", "blokus, matches_per_bot: 99999999999"), "to 10,000,000"),
        (SHORT.replace("{a:", "{é: builtin:random, e\u0301:"), "duplicate"),
        (BOMB, "limit of 100,000 values"),
        ("[" * 100_000, "limit of 32 levels"),
        (SHORT + "#" * 2**20, "limit of 1 MiB"),
        ("divisions: []\nbots:\n" + "".join(f" b{n}: x\n" for n in range(2001)), "limit of 2,000"),
    ],
    ids=lambda value: value[-25:] if isinstance(value, str) else "bytes",
)
def test_a_wrong_config_is_explained(load, content, complaint):
    assert any(complaint in message for _, message in problems(load, content))


@pytest.mark.parametrize(
    "text, milliseconds",
    [
        ("500ms", 500),
        ("0.5s", 500),
        (".5 S", 500),
        ("1 s", 1000),
        ("1,5s", 1500),
        ("2min", 120_000),
    ],
)
def test_times(text, milliseconds):
    assert parse_time(text) == milliseconds


@pytest.mark.parametrize("text", ["1", "0s", "-1s", "1,000ms", "0.1ms", "25h", "soon", "1e3s", ""])
def test_times_that_are_wrong_or_ambiguous(text):
    with pytest.raises(UsageError):
        parse_time(text)


def test_sizes_and_numbers():
    assert [parse_memory(text) for text in ("512MB", "1.5 g", "none")] == [2**29, 3 * 2**29, None]
    assert [parse_whole(text, 1, 10**6) for text in ("010", "1_000", "200.0")] == [10, 1000, 200]
    with pytest.raises(UsageError):
        parse_whole("1.000", 1, 10**6)


def loads_or_explains(folder, data):
    path = folder / "fuzz.yaml"
    path.write_bytes(data)
    try:
        assert load_config(path).divisions
    except ConfigError as error:
        assert error.problems
        assert "fuzz.yaml:" in str(error)


@settings(SEEDED, max_examples=600)
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(CLEAN)),
            st.integers(0, 6),
            st.binary(max_size=3)
            | st.text(":-{}[],&*!|>'\"%@`#\\\n\t 0.~<?", max_size=4).map(str.encode),
        ),
        max_size=3,
    )
)
def test_any_damage_gives_only_a_config_error(tmp_path, edits):
    data = CLEAN.encode()
    for position, length, new in edits:
        data = data[:position] + new + data[position + length :]
    loads_or_explains(tmp_path, data)


PLACES = [
    *((key,) for key in all_schemas()["config"]["properties"]),
    *(
        ("bots", "mine", key)
        for key in ("command", "build", "dir", "env", "games", "files", "version")
    ),
    *(
        ("divisions", 0, key)
        for key in all_schemas()["config"]["properties"]["divisions"]["items"]["properties"]
    ),
    ("bots", "random"),
]


@settings(SEEDED, max_examples=600)
@given(st.sampled_from(PLACES), json_values | st.text("~/.'\"$ :\0gtpbuilin\\", max_size=8))
@pytest.mark.slow
def test_any_value_anywhere_gives_only_a_config_error(tmp_path, place, value):
    config = inner = yaml.safe_load(CLEAN)
    for key in place[:-1]:
        inner = inner[key]
    inner[place[-1]] = value
    loads_or_explains(tmp_path, yaml.safe_dump(config).encode())


@pytest.mark.parametrize(
    "path",
    [*sorted(ROOT.glob("configs/*.yaml")), ROOT / "harness/config/starter.yaml"],
    ids=os.path.basename,
)
def test_the_examples_load_and_fit_the_schema(path):
    assert load_config(path).divisions
    jsonschema.validate(yaml.safe_load(path.read_text()), all_schemas()["config"])


def test_the_command_exits_2_and_a_dry_run_writes_nothing(tmp_path):
    (tmp_path / "bad.yaml").write_text(SHORT + "sed: 1\n")
    assert (
        "bad.yaml:3: sed: unknown key"
        in harness("tournament", "bad.yaml", cwd=tmp_path, status=2).stderr
    )
    assert "cannot read" in harness("tournament", "none.yaml", cwd=tmp_path, status=2).stderr
    (tmp_path / "good.yaml").write_text(SHORT.replace("blokus", "blokus, matches_per_bot: 10"))
    plan = harness("tournament", tmp_path / "good.yaml", "--dry-run").stdout
    assert "12 matches, 12 per bot (rounded up from 10" in plan
    assert sorted(os.listdir(tmp_path)) == ["bad.yaml", "good.yaml"]
