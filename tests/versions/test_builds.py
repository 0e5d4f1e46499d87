"""A build has limits, cleans up after itself, and is charged to its own bot."""

import json
import shutil
import sys

import pytest

from harness import UsageError, limits, play_match
from harness.paths import cache_folder
from tests.support.bots import league, notes, noting, played, write
from tests.support.cli import harness, needs
from tests.support.hand_ins import by_bot, standings, student, unexecutable, write_contest

HOGS = {
    "took longer": "sleep 20",
    "of memory": f"{sys.executable} -c 'import time; a = b\"x\" * 2**28; time.sleep(20)'",
    "wrote more": "head -c 200000000 /dev/zero > big",
    "wrote more than": "head -c 200000000 /dev/zero > $TMPDIR/big",
}


@pytest.mark.parametrize("words", HOGS)
def test_a_build_is_stopped_at_each_limit_and_leaves_nothing(tmp_path, monkeypatch, words):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(limits, "BUILD_BYTES", 100 << 20)
    monkeypatch.setattr(limits, "BUILD_SECONDS", 1 if words == "took longer" else 15)
    manifest = json.dumps({"command": "bot.py", "build": HOGS[words]})
    write(tmp_path / "hog", {"bot.py": "", "bot.yaml": manifest})
    with pytest.raises(UsageError, match=f"bot hog: the build .*{words}"):
        play_match("blokus", [tmp_path / "hog", "builtin:random"])
    assert sum(path.lstat().st_size for path in cache_folder().rglob("*")) < 1 << 20


def test_a_build_may_take_only_half_of_the_room_that_is_left(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=20 << 20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    manifest = "command: bot.py\nbuild: head -c 15000000 /dev/zero > big"
    write(tmp_path / "hog", {"bot.py": "", "bot.yaml": manifest})
    with pytest.raises(UsageError, match="wrote more than the limit of 10 MB"):
        play_match("blokus", [tmp_path / "hog", "builtin:random"])


@pytest.mark.slow
def test_a_hand_ins_failed_build_is_not_tried_again_until_something_changes(tmp_path):
    def builds(*command):
        (tmp_path / "count").write_text("")
        harness(command[0], config, *command[1:], status=None)
        return len((tmp_path / "count").read_text())

    manifest = (
        f"command: bot.py\nbuild: |\n  echo >> {tmp_path}/count; echo 'a.c: error: no'; false"
    )
    unexecutable(tmp_path / "handins", {"a/bot.yaml": manifest, "a/bot.py": "", "b.py": student(1)})
    config = write_contest(tmp_path, sandbox=False)
    assert [builds("tournament"), builds("tournament"), builds("screen")] == [1, 0, 0]
    assert "a.c: error: no" in by_bot(standings(config)["excluded"])["a"]["reason"]
    assert [builds("tournament", "--again"), builds("screen", "--again")] == [1, 1]
    unexecutable(tmp_path / "handins", {"a/bot.py": "# edited"})
    assert builds("tournament") == 1
    write_contest(tmp_path, sandbox=False, memory="2GB")
    assert builds("tournament") == 1


@needs("cmake", "g++")
@pytest.mark.slow
def test_a_cmake_build_with_a_library_ignores_what_was_built_in_place(tmp_path):
    project = "project(b CXX)\nadd_library(n SHARED n.cpp)\nadd_subdirectory(tests)\n"
    project += "add_executable(bot b.cpp)\ntarget_link_libraries(bot n)"
    main = 'int main() { execlp("python3", "python3", "bot.py", note(), (char*)0); }'
    files = {
        "CMakeLists.txt": f"cmake_minimum_required(VERSION 3.10)\n{project}",
        "tests/CMakeLists.txt": "",
        "build/CMakeCache.txt": "stale",
        "n.cpp": 'const char* note() { return "7"; }',
        "b.cpp": f"#include <unistd.h>\nconst char* note();\n{main}",
        "bot.py": noting("sys.argv[1]"),
        "bot.yaml": "command: build/bot\nbuild: cmake -B build && cmake --build build",
    }
    write(tmp_path / "mine", files)
    assert played(tmp_path, "mine")[1] == "7"


@pytest.mark.parametrize(
    "entry",
    [
        {"dir": "mine", "build": "cat ../common/head source > bot.py", "command": "bot.py"},
        {"build": "make -C mine", "command": "mine/bot.py"},
        {"build": "cd mine && make", "command": "mine/bot.py"},
    ],
)
def test_a_build_has_what_it_names(tmp_path, entry):
    write(tmp_path, {"common/head": "", "mine/source": noting(1)})
    write(tmp_path, {"mine/Makefile": "all:\n\tcp source bot.py\n"})
    harness("tournament", config := league(tmp_path, entry), "--fail-on-fault")
    assert list(notes(config).values()) == [{"1"}]
