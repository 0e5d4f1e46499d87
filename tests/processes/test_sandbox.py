"""The sandbox, tried only against files and a listener that the test sets up."""

import json
import os
import shutil
import socket
import venv
from contextlib import suppress
from unittest.mock import Mock

import psutil
import pytest

from harness.config.bots import parse_bot
from harness.reporter import Reporter
from harness.runs.roster import freeze
from harness.versions.workspace import install
from tests.support.bots import league, noting, write
from tests.support.cli import (
    ROOT,
    exported,
    harness,
    match_result,
    needs,
    start_harness,
    wait_until,
    write_config,
)
from tests.support.processes import children, misbehaving, wait_until_gone

pytestmark = needs("bwrap")
DUO = {"game": "blokus", "players": 2, "options": {"variant": "duo"}, "matches_per_bot": 2}

LOOKER = """
import json, os, socket, sys
def can(action):
    try:
        action()
    except OSError:
        return False
    return True
root = os.environ["ROOT"]
found = {
    "files": sorted(os.path.relpath(f"{d}/{f}", root) for d, _, fs in os.walk(root) for f in fs),
    "network": can(lambda: socket.create_connection(("127.0.0.1", int(os.environ["PORT"])), 5)),
    "writes_own_folder": can(lambda: open("note.log", "w")),
    "old_scratch": os.path.exists(os.path.join(os.environ.get("TMPDIR", root), "scratch.log")),
    "scratch": can(lambda: open(os.path.join(os.environ.get("TMPDIR", root), "scratch.log"), "w")),
    "secret": os.environ.get("SECRET"),
}
print(json.dumps(found), file=sys.stderr)
for message in map(json.loads, sys.stdin if len(sys.argv) == 1 else ()):
    if "id" in message:
        print(json.dumps({"id": message["id"], "action": message.get("legal", [0])[0]}), flush=True)
"""


@pytest.fixture
def env(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield {"ROOT": str(tmp_path), "PORT": str(listener.getsockname()[1])}


def findings(config, bot):
    harness(
        "tournament",
        config,
        "--fail-on-fault",
        "--fresh",
        env={"SECRET": "hush", "TMPDIR": str(config.parent)},
    )
    records = exported(config, "--format", "records")
    return [json.loads(r["play"]["logs"][r["spec"]["bots"].index(bot)]) for r in records]


def test_a_bot_sees_only_its_own_even_in_a_shared_folder(tmp_path, env):
    for name in ("mine.py", "rival.py", "others/theirs/bot.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(LOOKER)
    (tmp_path / "others/theirs/plan.txt").write_text("secret")
    (tmp_path / "weights.txt").write_text("1 2 3")
    bots = {
        "mine": {"command": "mine.py", "env": env},
        "rival": {"command": "python3 rival.py", "env": env},
        "theirs": {"command": "bot.py", "dir": "others/theirs", "env": env},
    }
    open_run = findings(write_config(tmp_path, bots, [DUO | {"bots": ["mine"]}]), "mine")[0]
    assert open_run["network"]
    assert open_run["writes_own_folder"]
    assert open_run["secret"]
    assert {"league.yaml", "league.db", "rival.py"} <= set(open_run["files"])
    for litter in tmp_path.glob("*.log"):
        litter.unlink()

    confined = {"network": False, "writes_own_folder": False, "secret": None}
    confined |= {"scratch": True, "old_scratch": False}
    for name, files in (
        ("mine", ["mine.py"]),
        ("rival", ["rival.py"]),
        ("theirs", ["others/theirs/bot.py", "others/theirs/plan.txt"]),
    ):
        config = write_config(tmp_path, bots, [DUO | {"bots": [name]}], sandbox=True)
        assert findings(config, name) == [confined | {"files": files}] * 2


def test_a_bot_yaml_cannot_name_its_way_out_and_its_build_is_confined(tmp_path, env):
    folder = tmp_path / "stranger"
    folder.mkdir()
    (tmp_path / "marks.txt").write_text("secret")
    (folder / "look.py").write_text(LOOKER)
    (folder / "link.txt").symlink_to(tmp_path / "marks.txt")
    manifest = {
        "build": "python3 look.py ../marks.txt 2>out; cat link.txt ../marks.txt >>out; :",
        "command": "cat out >&2; python3 look.py 2>/dev/null # ../marks.txt",
        "env": env,
    }
    (folder / "bot.yaml").write_text(json.dumps(manifest))
    config = write_config(tmp_path, {"stranger": "stranger"}, [DUO], sandbox=True)
    build = findings(config, "stranger")[0]
    assert (build["files"], build["network"], build["secret"]) == ([], False, None)
    assert sorted(os.listdir(folder)) == ["bot.yaml", "link.txt", "look.py"]


def test_a_bot_keeps_what_it_needs_to_run(tmp_path):
    plain = (ROOT / "tests/misbehaving/plain.py").read_text()
    for name, text in {
        "own/bot.py": noting("1 / (not os.path.exists('.env'))", "open('node_modules/x/y')"),
        "own/node_modules/x/y": "",
        "own/.env": "",
        "loose.py": f"open('book.bin')\n{plain}",
        "book.bin": "",
        "apart/bot.py": plain,
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    venv.create(tmp_path / "elsewhere", symlinks=True)
    bots = {
        "own": {"command": "bot.py", "dir": "own", "build": "true"},
        "loose": {"command": "loose.py", "build": "true"},
        "apart": {"command": f"{tmp_path}/elsewhere/bin/python bot.py", "dir": "apart"},
    }
    harness("tournament", write_config(tmp_path, bots, [DUO], sandbox=True), "--fail-on-fault")
    (tmp_path / "apart/bot.yaml").write_text("command: ../tool")
    (tmp_path / "tool").write_text("#!/bin/sh\n")
    (tmp_path / "tool").chmod(0o755)
    refusal = harness("match", "blokus", "apart", "apart", "--sandbox", cwd=tmp_path, status=2)
    assert "there is no file ../tool" in refusal.stderr


def test_faults_are_told_as_without_it():
    for bot, expected in (("segfaults", "SIGSEGV"), ("hogs_memory_in_children", "memory limit")):
        flags = ["--sandbox", "--memory", "100MB", "--move-time", "15s"]
        assert (
            expected
            in harness("match", "blokus", misbehaving(bot), "builtin:greedy", *flags).stdout
        )


def test_nothing_survives_even_the_death_of_every_harness_process(tmp_path):
    bot = misbehaving("leaves_daemons", "/tmp/ids", 50)
    run = start_harness("match", "blokus", bot, bot, "--sandbox", "--move-time", "60s")
    coordinator = psutil.Process(run.pid)
    wait_until(lambda: len(children(run.pid, lambda p: p.name() == "sleep", recursive=True)) == 4)
    family = coordinator.children(recursive=True)
    ours = [coordinator, *family[:1], *family[0].children()]
    for process in ours:
        process.suspend()
    for process in ours:
        with suppress(psutil.NoSuchProcess):  # It may have died with its parent.
            process.kill()
    run.communicate()
    wait_until_gone([process.pid for process in family])


def test_it_never_falls_back(tmp_path):
    config = write_config(tmp_path, {"a": "builtin:random"}, [DUO], sandbox=True)
    assert (
        "is missing" in harness("tournament", config, env={"PATH": str(tmp_path)}, status=2).stderr
    )
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho no namespaces >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    refusal = harness("tournament", config, env={"PATH": str(tmp_path)}, status=2).stderr
    assert "no namespaces" in refusal
    assert not (tmp_path / "league.db").exists()


@pytest.mark.parametrize("seed, warned", [(2026, True), (None, False)])
def test_a_guessable_seed_is_warned_of(tmp_path, seed, warned):
    config = write_config(tmp_path, {"a": "builtin:random"}, [DUO], sandbox=True, seed=seed)
    assert ("guess" in harness("tournament", config).stderr) == warned


def faults_of(bot, *flags, **settings):
    flags = ["--sandbox", "--option", "variant=duo", "--move-time", "15s", *flags]
    result = match_result("blokus", bot, "builtin:greedy", *flags, **settings)
    return [f"{fault['kind']}: {fault['message']}" for fault in result["faults"]]


@pytest.mark.parametrize("how", ["mapped", "written"])
def test_shared_memory_counts_once_against_the_memory_limit(how):
    bot = misbehaving("holds", "/dev/shm", 100, how)
    assert faults_of(bot, "--memory", "150MB") == []
    assert "memory limit of 80 MB" in faults_of(bot, "--memory", "80MB")[0]


def test_a_bots_processes_are_limited():
    assert faults_of(misbehaving("holds", "processes", 100)) == []
    assert "limit of 128 processes" in faults_of(misbehaving("holds", "processes", 300))[0]


def fake_bubblewrap(folder, script):
    (folder / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bwrap").chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def test_it_works_with_a_bubblewrap_that_has_no_size_option(tmp_path):
    refusal = 'case "$*" in *--size*) echo "bwrap: Unknown option --size" >&2; exit 1; esac'
    env = fake_bubblewrap(tmp_path, f'{refusal}\nexec {shutil.which("bwrap")} "$@"')
    assert faults_of(misbehaving("holds", "/tmp", 200), "--memory", "60MB", env=env) == []
    (fault,) = faults_of(misbehaving("holds", "/tmp", 350), "--memory", "60MB", env=env)
    assert "memory limit" in fault


def test_a_refusal_of_user_namespaces_comes_with_the_remedies(tmp_path):
    env = fake_bubblewrap(tmp_path, "echo 'bwrap: setting up uid map: denied' >&2; exit 1")
    said = harness(
        "match", "blokus", *["builtin:random"] * 2, "--sandbox", env=env, status=2
    ).stderr
    assert "apparmor_parser" in said
    assert "seccomp=unconfined" in said


def test_only_its_owner_can_read_the_database(tmp_path):
    harness("tournament", write_config(tmp_path, {"a": "builtin:random"}, [DUO], sandbox=True))
    assert (tmp_path / "league.db").stat().st_mode & 0o777 == 0o600


def test_a_bot_sees_no_rival_in_a_bin_folder_and_no_results_anywhere(tmp_path, env):
    write(
        tmp_path,
        dict.fromkeys(
            ["bin/a", "bin/b"], f"#!/usr/bin/env python3{LOOKER}# It names b, data, old and site."
        ),
    )
    write(tmp_path, {"bin/data/book": "", "bin/old/notes.txt": ""})
    bots = {name: {"command": f"bin/{name}", "env": env} for name in "ab"}
    config = write_config(tmp_path, bots, [DUO], sandbox=True)
    harness("tournament", config, "--database", tmp_path / "bin/old/deep/last-year.sqlite")
    harness(
        "report",
        config,
        "--database",
        tmp_path / "bin/old/deep/last-year.sqlite",
        "--output",
        tmp_path / "bin/site",
    )
    assert findings(config, "a")[0]["files"] == ["bin/a", "bin/data/book", "bin/old/notes.txt"]


def test_a_bot_with_a_folder_sees_no_old_database_in_it(tmp_path, env):
    write(tmp_path, {"mine/bot.py": LOOKER, "mine/.backup/keep": "", "mine/data/keep": ""})
    for name in (".backup/old.db", "data/old.db", "logs/old.db"):
        (tmp_path / "mine" / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / "tests/data/databases/version-1.db", tmp_path / "mine" / name)
    config = write_config(
        tmp_path, {"mine": {"command": "bot.py", "dir": "mine", "env": env}}, [DUO], sandbox=True
    )
    assert findings(config, "mine")[0]["files"] == [
        "mine/.backup/keep",
        "mine/bot.py",
        "mine/data/keep",
    ]


def test_a_build_cannot_have_the_harness_write_through_a_link(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    write(
        tmp_path, {"mine/bot.py": noting(1), "mine/logs/deep/a.log": "", "mine/logs/a.db-wal": ""}
    )
    shutil.copy(ROOT / "tests/data/databases/version-1.db", tmp_path / "mine/logs/a.db")
    write(
        tmp_path, {"mine/bot.yaml": f"command: bot.py\nbuild: mv logs gone; ln -s {outside} logs"}
    )
    harness("tournament", league(tmp_path, "mine", sandbox=True), "--fail-on-fault")
    assert list(outside.iterdir()) == []


def test_preparing_many_bots_lists_each_folder_a_fixed_number_of_times(tmp_path, monkeypatch):
    def listed(count):
        folder, entries = tmp_path / str(count), []
        write(folder, {f"{n}.py": "" for n in range(count)} | {"book.txt": ""})
        sources = {str(n): parse_bot(f"{n}.py", folder).read() for n in range(count)}
        roster = freeze(sources, (), (), True, Reporter())
        reporter, scandir = Mock(Reporter), os.scandir
        with monkeypatch.context() as patch:
            patch.setattr(os, "scandir", lambda path: entries.append(path) or scandir(path))
            with install(roster, reporter) as programs:
                assert reporter.preparing.call_count == count
                return entries.count(folder), len(programs[0].argv)

    assert listed(3) == listed(30)


def test_a_program_that_the_sandbox_does_not_show_is_refused(tmp_path):
    tool = tmp_path / "elsewhere" / "tool"
    write(tmp_path, {"elsewhere/tool": "#!/bin/sh\n", "mine/bot.yaml": f"command: {tool}"})
    tool.chmod(0o755)
    refused = harness("match", "blokus", tmp_path / "mine", "builtin:random", "--sandbox", status=2)
    assert f"{tool} is out of its reach in the sandbox" in refused.stderr


def test_an_interpreter_behind_a_version_managers_shim_is_within_reach(tmp_path):
    manager = tmp_path / "manager"
    write(
        tmp_path,
        {
            "manager/shims/snake": f'#!/bin/sh\nexec {manager}/versions/1/snake "$@"\n',
            "manager/versions/1/snake": '#!/bin/sh\nexec python3 "$@"\n',
            "mine/bot.py": noting(1),
            "mine/bot.yaml": "command: snake bot.py",
        },
    )
    env = {"PATH": f"{manager}/shims:{os.environ['PATH']}"}
    result = match_result("blokus", tmp_path / "mine", "builtin:random", "--sandbox", env=env)
    assert result["faults"] == []
