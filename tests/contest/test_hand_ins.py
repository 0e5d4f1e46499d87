"""How a hand-in is read as a bot."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from harness import UsageError, limits, run_tournament
from harness.cli.new_bot import LANGUAGES
from harness.config.load import load_config
from tests.support.bots import notes, noting
from tests.support.cli import ROOT, harness, needs, write_config
from tests.support.hand_ins import (
    DUO,
    Link,
    by_bot,
    read,
    standings,
    student,
    tarred,
    unexecutable,
    write_contest,
    zipped,
)

BOT = student(1)
GUARDED = "import sys\nif __name__ == '__main__':\n    sys.stdin.read()"


@pytest.fixture
def hand_ins(tmp_path):
    write_contest(tmp_path)
    return tmp_path / "handins"


def only(hand_ins):
    (found,) = read(hand_ins).values()
    return found


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("path", ["../out.py", "a/../../out.py", "{outside}/out.py", "C:/out.py"])
def test_an_archive_with_a_path_out_of_it_is_refused(hand_ins, pack, path):
    name = "team.zip" if pack is zipped else "team.tgz"
    pack(hand_ins / name, {"bot.py": BOT, path.format(outside=hand_ins.parent): ""})
    assert "leads out of the archive" in str(only(hand_ins)[0].problem)
    assert not list(hand_ins.parents[1].rglob("out.py"))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_link_is_neither_written_through_nor_read_through(hand_ins, pack):
    (outside := hand_ins.parent / "outside").mkdir()
    (outside / "secret").write_text("the seed")
    links = {"way": Link(outside), "spy": Link(outside / "secret"), "same.txt": Link("data.txt")}
    files = links | {"way/planted.txt": "x", "bot.py": f"{BOT}# .txt", "data.txt": "own"}
    pack(hand_ins / ("team.zip" if pack is zipped else "team.tar.gz"), files)
    submission, bot = only(hand_ins)
    assert [path.name for path in outside.iterdir()] == ["secret"]
    assert bot.files.keys() == {"bot.py", "data.txt", "same.txt", "way/planted.txt"}
    assert bot.files["same.txt"].digest == bot.files["data.txt"].digest
    assert "lacks spy and way" in submission.remarks[0]


def test_a_folders_link_to_another_hand_in_is_left_out(hand_ins):
    unexecutable(hand_ins, {"good/bot.py": BOT, "thief/bot.yaml": "command: bot.py"})
    (hand_ins / "thief" / "bot.py").symlink_to("../good/bot.py")
    (hand_ins / "thief" / "all").symlink_to("..")
    os.mkfifo(hand_ins / "thief" / "pipe")
    assert read(hand_ins)["thief"][1].files.keys() == {"bot.yaml"}


@pytest.mark.parametrize(
    "pack", [zipped, tarred, lambda path, f: unexecutable(path.with_suffix(""), f)]
)
@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"big": "0" * (3 << 20)}, "over the limit of 1 MB"),
        ({f"{n}.txt": "" for n in range(11)}, "more than the limit of 10 files"),
        ({"a/" * 50 + "deep": ""}, "too long"),
    ],
)
def test_size_and_count_are_limited(hand_ins, monkeypatch, pack, files, words):
    monkeypatch.setattr(limits, "SUBMISSION_BYTES", 1 << 20)
    monkeypatch.setattr(limits, "SUBMISSION_FILES", 10)
    pack(hand_ins / ("team.tgz" if pack is tarred else "team.zip"), files | {"bot.py": BOT})
    assert words in str(only(hand_ins)[0].problem)


def test_no_damage_to_an_archive_stops_the_others(hand_ins, tmp_path):
    for pack, suffix in ((zipped, "zip"), (tarred, "tar.gz")):
        pack(
            whole := tmp_path / f"whole.{suffix}",
            {"é/bot.py": BOT, "é/bot.yaml": "command: bot.py"},
        )
        data = whole.read_bytes()
        for at in range(0, len(data), 3):
            flipped = data[:at] + bytes([data[at] ^ 0x5A]) + data[at + 1 :]
            (hand_ins / f"flip-{suffix}-{at}.{suffix}").write_bytes(flipped)
        (hand_ins / f"cut-{suffix}.{suffix}").write_bytes(data[:-40])
    found = read(hand_ins)
    assert all(bool(line.problem) != bool(bot) for line, bot in found.values())
    assert "damaged" in str(found["cut-zip"][0].problem)


def test_a_password_is_explained(hand_ins):
    zipped(path := hand_ins / "team.zip", {"bot.py": BOT})
    with zipfile.ZipFile(path, "a") as archive:
        archive.infolist()[0].flag_bits |= 1
        archive.comment = b"changed"
    assert "password" in str(only(hand_ins)[0].problem)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Zoe\u0308", "utf-8"),
        ("müller", "cp437"),
        ("机器人", "utf-8"),
    ],
)
def test_a_zips_names_are_read_as_utf_8_or_code_page_437(hand_ins, name, encoding):
    typed = name.replace("e\u0308", "ë")
    zipped(
        hand_ins / "t.zip",
        {f"top\\{name}.py": BOT, "top\\bot.yaml": f"command: {typed}.py"},
        encoding,
    )
    assert f"{typed}.py" in only(hand_ins)[1].files


def test_every_entry_gets_a_name_of_its_own(tmp_path):
    config = write_contest(tmp_path, bots={"greedy": "builtin:greedy"})
    files = {"greedy.py": BOT, "v1.2/bot.py": BOT, "a.b.py": BOT, os.fsdecode(b"caf\xe9.py"): BOT}
    files |= {
        ".NET.py": BOT,
        "README.md": "",
        "twice.py": BOT,
        "twice.pdf": "",
        "both.py": BOT,
        "both/bot.py": student(0),
    }
    unexecutable(config.with_name("handins"), files | {"__MACOSX/x.py": "", "Thumbs.db": ""})
    found = read(config.with_name("handins"))
    assert list(found) == [".NET", "a.b", "both", "café", "greedy (submission)", "twice", "v1.2"]
    assert [name for name, (line, _) in found.items() if line.problem] == ["both"]


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"x/y/player.py": BOT, "x/notes.txt": ""}, ("./player.py",)),
        ({"play.py": BOT, "board.py": "", "tests/test_it.py": "__main__"}, ("./play.py",)),
        ({"Main.py": BOT, "train.py": "if __name__ == '__main__': pass"}, ("./Main.py",)),
        ({"src/bot.py": BOT, "data/weights.bin": ""}, ("./src/bot.py",)),
        ({"src/bot.py": BOT, "requirements.txt": ""}, ("./src/bot.py",)),
        ({"agent.py": BOT, "test_agent.py": "__main__"}, ("./agent.py",)),
        ({"player.py": f"import ideas\n{BOT}", "ideas.py": "__main__"}, ("./player.py",)),
        ({"a.py": "import harness.sdk\ndef go(): harness.sdk.run(1)", "b.py": ""}, ("./a.py",)),
        ({"BOT.PY": BOT}, ("./BOT.py",)),
        ({"a.py": BOT, "config/bot.yaml": "depth: 3"}, ("./a.py",)),
        ({"a.py": BOT, "bot.yml": r"command: python .\a.py"}, ("harness-python", "./a.py")),
        ({"bot.py": GUARDED, "train.py": "import bot\n'__main__'"}, ("./bot.py",)),
        ({"main.py": "import wire", "wire.py": BOT, "plot.py": "__main__"}, ("./main.py",)),
        ({"train.py": "__main__", "b/bot.yaml": "command: x.py", "b/x.py": BOT}, ("x.py",)),
        ({"go": "#!/bin/sh\r\n"}, ("./go",)),
        ({"a.py": BOT, "BOT.yaml.txt": "games: blokus"}, ("./a.py",)),
        ({"a.py": BOT, "bot.yml": "command: py -u a.py"}, ("harness-python", "-u", "a.py")),
    ],
)
def test_the_one_obvious_program_is_found(hand_ins, files, command):
    unexecutable(hand_ins / "team", files)
    assert only(hand_ins)[1].manifest.command == command


@needs("bwrap", "g++", "javac", "cargo", "node")
@pytest.mark.slow
def test_each_starter_kit_plays_without_its_manifest(hand_ins):
    for kit in (ROOT / "bots" / "kits" / language for language in LANGUAGES):
        shutil.copytree(kit, hand_ins / kit.name, ignore=shutil.ignore_patterns("bot.yaml"))
    shutil.rmtree(hand_ins / "cpp")  # The slowest to build, and built as this one is.
    reply = json.dumps('{"id":1}\n')
    answers = f"#include <cstdio>\nint main() {{ getchar(); puts({reply}); }}"
    main = f"public static void main(String[] a) {{ System.out.print({reply}); }}"
    lone = f"public class Mine {{ {main} }}"
    unexecutable(hand_ins, {"lone c++.CPP": answers, "Jo Doe.java": lone})
    harness("tournament", config := hand_ins.with_name("contest.yaml"))
    table = standings(config)
    assert table["excluded"] == []
    faulty = {row["bot"]: bool(row["faults"]) for row in table["divisions"][0]["standings"]}
    assert faulty == dict.fromkeys(["java", "javascript", "python", "rust"], False) | {
        "lone c++": True,
        "Jo Doe": True,
    }


@pytest.mark.parametrize(
    "command", ["builtin:greedy", "[BUILTIN:greedy]", "python3 -m harness.bots greedy"]
)
def test_a_house_bot_cannot_be_handed_in(hand_ins, command):
    unexecutable(hand_ins, {"team/bot.yaml": f"command: {command}"})
    assert "house bot" in str(only(hand_ins)[0].problem)


@pytest.mark.parametrize("pin", ["version: 1", "files: [bot.yaml]", "ignore: ['*.txt']", "dir: .."])
def test_no_key_hides_a_change(hand_ins, pin):
    labels = set()
    for skill in (0, 1):
        files = {
            "bot.yaml": f"command: bot.py\n{pin}",
            "bot.py": "import x",
            ".x/y.py": student(skill),
        }
        unexecutable(hand_ins / "team", files)
        labels.add(only(hand_ins)[0].version)
    assert len(labels) == 2


def test_texts_beside_a_program_hide_neither_it_nor_that_it_is_a_copy(hand_ins):
    unexecutable(hand_ins, {"a/bot.py": BOT, "a/notes.txt": "mine", "b/onlinetext.html": ""})
    zipped(hand_ins / "b" / "work.zip", {"mine.py": BOT, "report.md": "all my own"})
    assert read(hand_ins)["b"][0].same_as == "a"


def test_the_first_of_several_problems_is_the_reason(hand_ins):
    unexecutable(hand_ins / "a", {"bot.py": BOT, "bot.yaml": "games: [chess]\nparams: {a: x}"})
    assert "bot.yaml:1: there is no game chess" in str(only(hand_ins)[0].problem)


def test_the_same_program_is_the_same_version_however_it_is_packed(hand_ins):
    unexecutable(hand_ins, {"a/bot.py": BOT, "a/README.md": "new", "a/run.log": "", "b.py": BOT})
    zipped(hand_ins / "c.zip", {"v2/bot.py": BOT, "v2/venv/pyvenv.cfg": "", "v2/venv/x.py": ""})
    assert len({line.version for line, _ in read(hand_ins).values()}) == 1


def test_no_data_file_is_dropped_for_its_name(hand_ins):
    data = ["openings.log", "data/game_log.json", "core", "book.md", "zobrist.key", "maps/a.png"]
    unused = ["run.bak", "shot.jpg", "docs/report.pdf", "__pycache__/bot.pyc", "a.o", ".git/gc.log"]
    code = f"{BOT}\n# It opens 'openings.log', 'core', f'{{name}}.md', 'maps' and 'data'."
    secrets = {".env": "A=1", "tls.key": "-----BEGIN PRIVATE KEY-----"}
    zipped(hand_ins / "team.zip", dict.fromkeys(data + unused, "x") | secrets | {"bot.py": code})
    submission, bot = only(hand_ins)
    assert bot.files.keys() == {"bot.py", *data}
    assert set(submission.left_out) == {
        *("run.bak", "shot.jpg", "docs/report.pdf", "__pycache__", "a.o", ".git", *secrets)
    }
    assert submission.remarks == ["credentials are never kept, so it lacks .env and tls.key"]


@pytest.mark.parametrize(
    "files", [{"bot.yaml": "command: java -jar a.jar", "a.jar": ""}, {"a.py": "os.listdir()"}]
)
def test_a_program_that_may_read_any_file_keeps_them_all(hand_ins, files):
    unexecutable(hand_ins / "t", files | {"b.txt": ""})
    assert "b.txt" in only(hand_ins)[1].files


def test_a_text_that_the_code_opens_keeps_its_place_above_the_code(hand_ins):
    unexecutable(hand_ins / "t", {"src/bot.py": f"open('book.txt')\n{BOT}", "book.txt": ""})
    assert only(hand_ins)[1].files.keys() == {"src/bot.py", "book.txt"}


BESIDE = ["Screenshot 1.png", "notes.txt", ".gitignore", ".github/workflows/ci.yml", "LICENSE"]


@pytest.mark.parametrize("place", ["", "mine/"])
def test_pictures_texts_and_dotfiles_beside_a_bot_change_nothing(hand_ins, place):
    files = {"mine/bot.py": BOT, "mine/weights.bin": "1"}
    zipped(hand_ins / "plain.zip", files)
    zipped(hand_ins / "untidy.zip", files | {place + name: "x" for name in BESIDE})
    zipped(hand_ins / "packed" / "bot.zip", files)
    unexecutable(hand_ins / "packed", dict.fromkeys(BESIDE, "x"))
    zipped(hand_ins / "dropbox.zip", {"/": ""} | files)
    tools = {"mine/CMakeCache.txt": "", "mine/CMakeFiles/id.c": "int main() { getchar(); }"}
    zipped(hand_ins / "cmake.zip", files | tools)
    unexecutable(hand_ins / "cmake folder", files | tools)
    versions = {name: line.version for name, (line, _) in read(hand_ins).items()}
    assert versions == dict.fromkeys(versions, versions["plain"])
    assert versions["plain"]


CPP = "#include <iostream>\nint main() { std::cin.get(); }"


@pytest.mark.parametrize(
    ("files", "candidates"),
    [
        ({"bot.py": BOT, "bot_v2_FINAL.py": BOT}, "bot.py or bot_v2_FINAL.py"),
        ({"bot.py": BOT, "final/bot.py": BOT}, "bot.py or final/bot.py"),
        ({"bot.py": BOT, "bot_final.zip": None}, "bot.py or bot_final.zip"),
        ({"bot.py": BOT, "bot_final.rar": "Rar!"}, "bot.py or bot_final.rar"),
        (
            {"agent.py": BOT, "old/bot.yaml": "command: a.py", "old/a.py": BOT},
            "agent.py or old/bot.yaml",
        ),
        ({"bot.py": "import wire", "new.py": "import wire", "wire.py": BOT}, "bot.py or new.py"),
        ({"engine.py": GUARDED, "main.py": "import engine"}, "engine.py or main.py"),
        ({"my bot.cpp": CPP, "new.cpp": CPP}, "my bot.cpp or new.cpp"),
        ({"bot.cpp": CPP, "bot.py": BOT}, "bot.cpp or bot.py"),
    ],
)
def test_a_choice_of_programs_is_refused_with_the_line_that_settles_it(hand_ins, files, candidates):
    unexecutable(hand_ins / "team", {name: text for name, text in files.items() if text})
    if "bot_final.zip" in files:
        zipped(hand_ins / "team" / "bot_final.zip", {"bot.py": BOT})
    cause = only(hand_ins)[0].problem.cause
    assert f"could be {candidates};" in cause
    (hand_ins / "team" / "bot.yaml").write_text(cause.split("`")[-2])
    manifest = only(hand_ins)[1].manifest
    assert candidates.partition(" or ")[0] in " ".join([*manifest.command, *manifest.build])


def test_an_archive_of_data_is_no_second_program(hand_ins):
    unexecutable(hand_ins / "team", {"bot.py": BOT})
    zipped(hand_ins / "team" / "weights.zip", {"w.bin": ""})
    assert only(hand_ins)[1].files.keys() == {"bot.py", "weights.zip"}


@pytest.mark.parametrize("name", ["team.rar", "team/bot.7z", "team.zip"])
def test_an_archive_that_cannot_be_read_is_told_which_kinds_can(hand_ins, name):
    unexecutable(hand_ins, {name: "Rar!"})
    assert "use zip, tar, tar.gz" in only(hand_ins)[0].problem.cause


def test_a_submission_says_which_file_runs(hand_ins):
    files = {"Ada.py": BOT, "b/agent.py": BOT, "c/bot.yaml": "command: python3 x.py", "c/x.py": ""}
    unexecutable(hand_ins, files)
    mains = {name: line.main for name, (line, _) in read(hand_ins).items()}
    assert mains == {"Ada": "Ada.py", "b": "agent.py", "c": "python3 x.py"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["bot.py", "Bot.java", "bot.js", "bot.py.txt"])
def test_source_files_are_taken_as_windows_editors_save_them(hand_ins, encoding, name):
    text = f"# Écrit par Zoë Müller, « tard le soir »\n{BOT}".replace("\n", "\r\n")
    unexecutable(hand_ins / "team", {name: text.encode(encoding)})
    bot = only(hand_ins)[1]
    assert list(bot.files) == [name.removesuffix(".txt")]
    assert [Path(path).read_bytes() for path in bot.local.contents.values()] == [text.encode()]


def test_a_junit_test_is_not_compiled(hand_ins):
    files = {
        "Player.java": "class Player { public static void main(String[] a) { System.in.read(); } }",
        "PlayerTest.java": "import org.junit.Test;\nclass PlayerTest { Player player; }",
        "Board.java": "class Board {}",
    }
    unexecutable(hand_ins / "team", files)
    assert only(hand_ins)[1].manifest.build[-1].endswith(" ./Player.java ./Board.java")


@needs("gcc", "make", "cmake")
@pytest.mark.slow
def test_a_failed_build_names_the_bot_yaml_that_would_use_the_hand_ins_own(tmp_path):
    answer = json.dumps('{"id":1}\n')
    source = f"#include <stdio.h>\nint main() {{ getchar(); printf({answer}); return STATUS; }}"
    cmake = "cmake_minimum_required(VERSION 3.5)\nproject(p C)\nadd_definitions(-DSTATUS=0)\n"
    files = {
        "make/Makefile": "all: player\nplayer: a.c\n\tgcc -DSTATUS=0 a.c -o $@\n",
        "cmake/CMakeLists.txt": f"{cmake}add_executable(player a.c)",
    }
    unexecutable(tmp_path / "handins", files | {"make/a.c": source, "cmake/a.c": source})
    config = write_contest(tmp_path, sandbox=False)
    excluded = run_tournament(config, jobs=1).overview().excluded
    assert [each.bot for each in excluded] == ["cmake", "make"]
    for each in excluded:
        (tmp_path / "handins" / each.bot / "bot.yaml").write_text(each.reason.split("`")[-2])
    assert run_tournament(config, jobs=1).overview().excluded == []


@pytest.mark.parametrize("bot", ["handins/*", "handins/*.py", "python3 handins/*.py"])
def test_a_pattern_as_a_bot_points_to_the_key(tmp_path, bot):
    with pytest.raises(UsageError, match="`submissions: handins`"):
        load_config(write_config(tmp_path, {"all": bot}, [DUO]))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"submissions": "nowhere"}, "cannot read the folder"),
        ({"submissions": "."}, "does not hold the config"),
        ({"disqualified": {"alcie": "x"}}, "no bot called alcie; did you mean alice"),
        ({"overall": {"leage": 1}}, "no division called leage"),
        ({"divisions": [DUO | {"qualify": {"from": "blokus-2p", "top": 2}}]}, "comes before"),
        ({"submissions": {"folder": "handins", "aliases": "none.csv"}}, "cannot read"),
    ],
)
def test_the_organisers_mistakes_are_errors(tmp_path, settings, words):
    unexecutable(tmp_path, {"handins/alice.py": BOT})
    with pytest.raises(UsageError, match=words):
        run_tournament(write_contest(tmp_path, sandbox=False, **settings), jobs=1)


def test_the_sandbox_is_on_unless_it_is_turned_off(tmp_path):
    assert load_config(write_contest(tmp_path)).sandbox
    assert not load_config(write_contest(tmp_path, sandbox=False)).sandbox


@needs("bwrap")
@pytest.mark.slow
def test_a_submission_sees_neither_the_others_nor_the_config(hand_ins):
    seen = f"import os; assert not os.path.exists({str(hand_ins.parent)!r})"
    unexecutable(hand_ins, {"a.py": student(1, before=seen), "b.py": BOT})
    (hand_ins / "bin").mkdir()
    shutil.copy("/bin/sh", hand_ins / "bin" / "sh")
    spy = f"{hand_ins}/bin/sh -c : ; test ! -e {hand_ins}/b.py && python3 bot.py"
    unexecutable(hand_ins / "spy", {"bot.py": BOT, "bot.yaml": json.dumps({"command": spy})})
    huge = {"bot.py": BOT, "bot.yaml": json.dumps({"env": {"LONG": "x" * 500_000}})}
    unexecutable(hand_ins / "huge", huge)
    harness("tournament", config := hand_ins.with_name("contest.yaml"), "--fail-on-fault")
    assert by_bot(standings(config)["excluded"]).keys() == {"bin", "huge"}


def test_nothing_of_the_machine_is_copied_around_a_submission_outside_the_sandbox(tmp_path):
    real = "[e.name for e in os.scandir('..') if not e.is_symlink()]"
    unexecutable(tmp_path / "handins", {"mine.py": noting(real), "other.py": student(0)})
    harness("tournament", config := write_contest(tmp_path, sandbox=False), "--fail-on-fault")
    assert list(notes(config).values()) == [{"['handed-in']"}]
