"""A Java bot's heap follows the memory limit, and its label does not."""

import pytest

from harness import run_tournament
from harness.versions.java import with_java_heap
from tests.support.cli import ROOT, needs
from tests.support.hand_ins import read, unexecutable, write_contest

SOURCE = "class Bot { public static void main(String[] a) { System.in.read(); } }"


def handed_in(folder, files):
    unexecutable(write_contest(folder).with_name("handins") / "ann", files)
    _, bot = read(folder / "handins")["ann"]
    return bot


def heap_flags(bot, memory):
    return [word for word in with_java_heap(bot, memory).manifest.command if "-Xm" in word]


def test_the_default_command_gets_its_heap_from_the_limit_and_keeps_its_label(tmp_path):
    bot = handed_in(tmp_path, {"Bot.java": SOURCE})
    assert heap_flags(bot, 1 << 30) == ["-Xmx768m"]
    assert heap_flags(bot, 128 << 20) == ["-Xmx96m"]
    assert heap_flags(bot, None) == []
    assert with_java_heap(bot, 1 << 30).label == "e7393dee1ae3"  # As releases have stored it.


@pytest.mark.parametrize(
    ("manifest", "flags"),
    [
        ("command: java -jar a.jar", ["-Xmx768m"]),
        ("command: java -Xmx256m -jar a.jar", ["-Xmx256m"]),
        ("{command: java -jar a.jar, env: {JAVA_TOOL_OPTIONS: -Xmx900m}}", []),
    ],
)
def test_an_authors_own_heap_stands(tmp_path, manifest, flags):
    assert heap_flags(handed_in(tmp_path, {"bot.yaml": manifest, "a.jar": ""}), 1 << 30) == flags


@needs("javac")
@pytest.mark.slow
def test_a_hand_in_is_admitted_and_plays_with_that_heap(tmp_path):
    files = {path.name: path.read_text() for path in (ROOT / "bots/kits/java").glob("*.java")}
    main = "public static void main"
    large = "static byte[] table = new byte[300 << 20];"
    files["Bot.java"] = files["Bot.java"].replace(main, large + main)
    config = write_contest(tmp_path, sandbox=False)
    unexecutable(tmp_path / "handins" / "ann", files)
    matches = run_tournament(config, jobs=1).matches()
    assert matches
    assert not any(match.faults for match in matches)
