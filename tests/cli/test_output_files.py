"""No command's output replaces a database, a config or anything else that the command reads."""

import json
import shutil

import pytest

from harness import UsageError, open_results
from tests.support.cli import harness, house_bots, write_config

DUO = "--option variant=duo --seed 1"
MATCH = f"match blokus mybot builtin:random {DUO} --config league.yaml"
WRITERS = [
    f"{MATCH} --save",
    f"play blokus mybot {DUO} --config league.yaml --save",
    "check-bot mybot --config league.yaml --save",
    "replay league.yaml 1 --html",
    "debug league.yaml 1 --seat 0 --write",
    "blunders league.yaml --bot random --judge mybot --html",
    "blunders league.yaml --bot random --judge mybot --save",
    "grade league.yaml --output",
]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("league")
    harness("new-bot", "mybot", cwd=folder)
    (folder / "mybot/weights.json").write_text('{"format": 1, "corner": 2}')
    division = {"name": "duo", "game": "blokus", "options": {"variant": "duo"}}
    bots = house_bots("random") | {"mybot": "mybot"}
    write_config(folder, bots, [division | {"matches_per_bot": 2}], overall={"duo": 100})
    run(folder, "tournament league.yaml --jobs 1")
    run(folder, "export league.yaml --format records --output .")
    run(folder, "export league.yaml --format blksgf --output .")
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "league")


def run(folder, command, **settings):
    return harness(*command.split(), cwd=folder, **settings)


def contents(folder):
    """Read every file, except for those that SQLite makes when a database is only read."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if not path.name.endswith(("-wal", "-shm"))}


def refusal(folder, command):
    """Return the message of a command that must fail, print no result and change no file."""
    before = contents(folder)
    result = run(folder, command, status=2)
    assert result.stdout == ""
    assert contents(folder) == before
    return result.stderr


@pytest.mark.parametrize("command", WRITERS)
def test_a_database_and_its_companions_are_refused(folder, command):
    (folder / "link").symlink_to("league.db-journal")
    (folder / "copy").hardlink_to(folder / "league.db")
    stored = max(contents(folder / "league.db-bots")).relative_to(folder)
    companions = [f"league.db-{name}" for name in ("wal", "shm", "journal", "lock")]
    for target in ("league.db", *companions, "link", "copy", stored):
        assert f"'{target}' is a database" in refusal(folder, f"{command} {target}")


@pytest.mark.parametrize("command", WRITERS)
def test_a_config_a_bots_files_and_a_games_own_file_are_refused(folder, command):
    bots_files = ("mybot/bot.py", "mybot/bot.yaml", "mybot/weights.json")
    for target in ("league.yaml", *bots_files, "1.blksgf"):
        message = refusal(folder, f"{command} {target}")
        assert target in message
        assert " is not a " in message


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("replay 1.json --html 1.json", "is not a page"),
        ("debug 1.json --seat 0 --write 1.json", "is not a file of a seat's messages"),
        ("blunders 1.json --bot random --html 1.json", "is not a page"),
        ("blunders 1.json --bot random --save 1.json", "is not a file that `blunders --save`"),
        ("blunders 1.json --bot random --save new --html mybot/../new", "both name"),
        ("export 1.json --output .", "is being exported"),
        ("export league.yaml --output league.db-bots", "is a database"),
        (f"{MATCH} --from 1.json --decision 3 --save mybot/../1.json", "from decision 3 on"),
        ("play blokus mybot --from 1.json --decision 3 --save 1.json", "from decision 3 on"),
    ],
)
def test_a_commands_source_and_its_other_output_are_refused(folder, command, cause):
    assert cause in refusal(folder, command)


@pytest.mark.parametrize("source", ["league.yaml", "1.json"])
@pytest.mark.parametrize("format_name", ["jsonl", "records", "decisions", "seats", "blksgf"])
def test_an_export_replaces_only_an_earlier_export(folder, source, format_name):
    command = f"export {source} --format {format_name} --output out"
    run(folder, command)
    run(folder, command)
    (first,) = folder.glob("out/1.*")
    first.write_text("(;GM[Blokus Duo];B[e10])")
    assert "is not an export" in refusal(folder, command)


def test_an_export_spares_a_saved_match_which_can_itself_be_exported_twice(folder):
    (folder / "1.json").unlink()
    run(folder, f"{MATCH} --save 1.json")
    assert "is not an export" in refusal(folder, "export league.yaml --format records --output .")
    for _ in range(2):
        run(folder, "export 1.json --format records --output out")
    assert (folder / "out/1.json").read_text() == (folder / "1.json").read_text()


@pytest.mark.parametrize(
    "command",
    [
        f"{MATCH} --save",
        "replay 1.json --html",
        "debug 1.json --seat 0 --write",
        "blunders 1.json --bot random --judge builtin:greedy --playouts 200 --jobs 1 --save",
        "grade league.yaml --jobs 1 --output",
    ],
)
def test_an_empty_file_and_an_earlier_output_are_written_again(folder, command):
    output = folder / "output"
    output.touch()
    run(folder, f"{command} output")
    earlier = output.read_bytes() + b"\n\n"
    output.write_bytes(earlier)
    run(folder, f"{command} output")
    assert output.read_bytes() not in (b"", earlier)


def test_an_unfinished_match_goes_on_in_its_own_file(folder):
    def actions():
        return open_results(folder / "game.json").match().record.play.actions

    play = f"play blokus builtin:random {DUO} --save game.json"
    run(folder, play, input="e10\n", status=130)
    begun = actions()
    assert "--decision 3" in refusal(folder, f"{play} --from game.json --decision 2")
    run(folder, f"{play} --from game.json --decision 3", input="f11 f12\n", status=130)
    longer = actions()
    assert longer[:3] == [*begun, "f11,f12"]
    run(folder, f"{MATCH} --from game.json --decision 5 --save game.json")
    assert actions()[:4] == longer
    assert not json.loads((folder / "game.json").read_text())["unfinished"]


def test_a_script_cannot_save_a_match_over_its_database(original, tmp_path):
    database = shutil.copy(original / "league.db", tmp_path)
    match = open_results(database).match(1)
    with pytest.raises(UsageError, match="is a database"):
        match.save(database)
    assert open_results(database).match(1).scores == match.scores


def test_a_record_takes_no_database(original, tmp_path):
    open_results(original / "league.db").match(1).save(tmp_path / "one.json")
    with pytest.raises(UsageError, match="takes no database"):
        open_results(tmp_path / "one.json", database=original / "league.db")
