import shutil
import socket
import subprocess
import sys

import psutil
import pytest
from distributed import Security

from harness.errors import UsageError
from harness.execution.dask.connect import checked_address
from tests.support.cli import (
    ROOT,
    exported,
    harness,
    harness_process,
    house_bots,
    leaderboards,
    start_harness,
    stored,
    wait_until,
    write_config,
)
from tests.support.cluster import Cluster
from tests.support.hand_ins import SYNTAX_ERROR, student, unexecutable, write_contest
from tests.support.processes import misbehaving, noted_ids, wait_until_gone

DUO = {"game": "blokus", "players": 2, "options": {"variant": "duo", "opening": 1}}


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    """A config with a bot that must be built, and its results from a local run."""
    folder = tmp_path_factory.mktemp("league")
    (folder / "built").mkdir()
    shutil.copy(ROOT / "tests/misbehaving/plain.py", folder / "built")
    (folder / "built/source.txt").write_text(
        "import time, plain\nplain.play(lambda message: time.sleep(0.001), reuse=True)\n"
    )
    (folder / "built/bot.yaml").write_text("{build: cp source.txt bot.py, command: bot.py}")
    bots = house_bots("greedy", "random") | {"built": "built"}
    bots["crasher"] = {"command": misbehaving("exits_at_once"), "games": "blokus"}
    divisions = [
        DUO | {"matches_per_bot": 60},
        {"game": "modern_art", "players": 3, "matches_per_bot": 12},
    ]
    config = write_config(folder, bots, divisions)
    harness("tournament", config)
    return config


def outcome(config, *flags):
    matches = [match | {"worker": None} for match in exported(config, *flags)]
    return matches, leaderboards(config, *flags)


@pytest.mark.slow
def test_a_cluster_gives_a_local_runs_results_through_deaths_and_arrivals(league, tmp_path):
    path = tmp_path / "cluster.db"
    with Cluster(tmp_path) as cluster:
        cluster.add_workers("one", "two")
        command = ["tournament", league, "--scheduler", cluster.address, "--database"]
        assert "2 workers" in harness(*command, tmp_path / "calm.db").stderr
        assert outcome(league, "--database", tmp_path / "calm.db") == outcome(league)
        assert {m["worker"] for m in exported(league, "--database", tmp_path / "calm.db")} == {
            "one",
            "two",
        }
        builds = {p: p.stat().st_mtime_ns for p in tmp_path.glob("**/builds/**/built/bot.py")}
        assert len(builds) == 2

        run = start_harness(*command, path)
        wait_until(lambda: stored(path))
        run.kill()
        run.communicate()
        before = stored(path)
        run = start_harness(*command, path)
        wait_until(lambda: stored(path) > before)
        bots = []
        for name in ("one", "two"):
            bots += [p.pid for p in psutil.Process(cluster.processes[name].pid).children(True)]
            cluster.processes[name].kill()
        cluster.add_workers("three")
        _, stderr = run.communicate(timeout=200)
        assert run.returncode == 0, stderr
        wait_until_gone(bots)
        assert outcome(league, "--database", path) == outcome(league)
        assert exported(league, "--database", path)[-1]["worker"] == "three"
        assert builds == {p: p.stat().st_mtime_ns for p in builds}


@pytest.mark.slow
def test_over_tls_with_compare_and_tune_too(tmp_path):
    league = write_config(tmp_path, house_bots("greedy", "random"), [DUO | {"matches_per_bot": 4}])
    harness("tournament", league)
    keys = Security.temporary()
    (tmp_path / "cert.pem").write_text(keys.tls_ca_file)
    (tmp_path / "key.pem").write_text(keys.tls_client_key)
    prefix = "DASK_DISTRIBUTED__COMM__TLS__"
    env = {f"{prefix}CA_FILE": str(tmp_path / "cert.pem")}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        env |= {
            f"{prefix}{role}__{part}": str(tmp_path / f"{part.lower()}.pem")
            for part in ("CERT", "KEY")
        }
    # Dask reads its variables as it is imported, so each command that has them is a process.
    with Cluster(tmp_path, env) as cluster:
        cluster.add_workers("one")
        assert cluster.address.startswith("tls://127.0.0.1")
        database, remote = ["--database", tmp_path / "tls.db"], ["--scheduler", cluster.address]
        assert "tls settings" in harness("tournament", league, *remote, *database, status=1).stderr
        harness_process("tournament", league, *remote, *database, env=env)
        assert outcome(league, *database) == outcome(league)
        table = ["--game", "modern_art", "--players", 3, "--seed", 1, "--json"]
        for command in (
            ["compare", "builtin:greedy", "builtin:random", "--matches", 12, *table],
            ["tune", "builtin:greedy", "--max-matches", 30, *table],
        ):
            assert harness_process(*command, *remote, env=env).stdout == harness(*command).stdout


@pytest.mark.slow
def test_unfit_workers_are_named_and_a_killed_coordinator_leaves_no_bot(tmp_path):
    other = tmp_path / "other/harness"
    shutil.copytree(ROOT / "harness", other)
    shutil.copytree(ROOT / "bots", other / "bots")
    (other / "limits.py").write_text((other / "limits.py").read_text() + "# edited\n")
    ids = tmp_path / "ids.log"
    slow = {"command": misbehaving("leaves_daemons", ids, 50), "build": "sleep 0"}
    config = write_config(tmp_path, {"slow": slow}, [DUO], time={"move": "60s"})
    with Cluster(tmp_path) as cluster:
        cluster.add_workers("older", env={"PYTHONPATH": str(other.parent)})
        cluster.add_workers("bare", env={"PATH": str(tmp_path)})
        command = ["tournament", config, "--scheduler", cluster.address]
        refusal = harness(*command, status=2).stderr
        assert "worker older is left out: its harness version is" in refusal
        assert "worker bare is left out: bot slow" in refusal
        assert "no program called sleep" in refusal
        confined = write_config(tmp_path, house_bots("random"), [DUO], "safe.yaml", sandbox=True)
        refusal = harness("tournament", confined, *command[2:], status=2).stderr
        assert "worker bare is left out: the sandbox was asked for" in refusal

        cluster.add_workers("fit")
        run = start_harness(*command)
        wait_until(lambda: len(noted_ids(ids)) >= 6)
        run.kill()
        assert "Warning: worker older is left out" in run.communicate()[1]
        wait_until_gone(noted_ids(ids))

        run = start_harness(*command)
        wait_until(lambda: len(noted_ids(ids)) >= 12)
        cluster.processes["scheduler"].kill()
        assert "scheduler has gone" in run.communicate(timeout=60)[1]
        assert run.returncode == 1
        wait_until_gone(noted_ids(ids))


@pytest.mark.slow
def test_an_unreachable_scheduler_is_a_clear_error(tmp_path):
    league = write_config(tmp_path, house_bots("random"), [DUO])
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        flags = ["--scheduler", address, "--database", tmp_path / "a.db"]
        assert (
            "cannot reach the scheduler" in harness("tournament", league, *flags, status=1).stderr
        )


def test_without_dask_the_message_gives_the_install_command(tmp_path):
    config = write_config(tmp_path, house_bots("random"), [DUO])
    code = "import sys, harness.cli; sys.modules['distributed'] = None; harness.cli.main()"
    arguments = ["tournament", config, "--scheduler", "127.0.0.1:1"]
    result = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True
    )
    assert result.returncode == 2
    assert 'pip install ".[dask]"' in result.stderr


def test_only_loopback_may_do_without_tls():
    """These are only parsed; nothing connects to them."""
    for address in ("127.0.0.1:8786", "tcp://localhost:8786", "[::1]:8786", "tls://a.invalid:8786"):
        assert checked_address(address, insecure=False).endswith(address)
    for address in ("a.invalid:8786", "tcp://127.0.0.1.invalid:8786"):
        with pytest.raises(UsageError, match="needs TLS"):
            checked_address(address, insecure=False)
        assert checked_address(address, insecure=True).endswith(address)
    for address in ("localhost", "ws://localhost:1", "tcp://a.invalid:1@localhost:2", "a:b"):
        with pytest.raises(UsageError, match="takes an address"):
            checked_address(address, insecure=True)


def test_submissions_play_on_a_cluster(tmp_path):
    files = {"a/bot.py": student(1), "a/bot.yaml": "command: python3 bot.py", "b.py": student(0)}
    unexecutable(tmp_path / "handins", files | {"c.py": SYNTAX_ERROR})
    config = write_contest(tmp_path, sandbox=False)
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.add_workers("one")
        harness("tournament", config, "--scheduler", cluster.address, "--fail-on-fault")
    assert [(match["worker"], {*match["bots"]}) for match in exported(config)] == [
        ("one", {"a", "b"})
    ] * 2
