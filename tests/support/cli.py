"""Runs the harness as a user does."""

import json
import logging
import os
import shutil
import subprocess
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from time import monotonic, sleep

import pytest
from click.testing import CliRunner

from harness.cli import cli
from harness.cli.output.progress import show_log
from harness.processes.bot_process import TRACE_LOGGER
from harness.processes.sandbox import find_bubblewrap
from harness.storage.store import read_store

ROOT = Path(__file__).parents[2]
HARNESS = [sys.executable, "-m", "harness"]


def harness(*args, cwd=None, status=0, input="", env=None, default_jobs=1):
    """Run a command in this process, and give its `returncode`, `stdout` and `stderr`.

    This checks the exit status, unless that is None, and that no traceback was shown. Workers and
    bots are real processes all the same. Since they are most of the cost, a command without
    `--jobs` gets one worker, unless `default_jobs` is None.
    """
    args = list(map(str, args))
    defaults = {} if "--scheduler" in args else {args[0]: {"jobs": default_jobs}}
    runner = CliRunner(env=env, catch_exceptions=False, capture="fd")
    with chdir(cwd or "."), _as_a_new_process():
        ran = runner.invoke(cli, args, input, prog_name="harness", default_map=defaults)
    result = subprocess.CompletedProcess(args, ran.exit_code, ran.stdout, ran.stderr)
    return _checked(result, status)


def harness_process(*args, cwd=None, status=0, input="", env=None):
    """Like `harness`, in a new Python. It is for signals, encodings, hash seeds and imports."""
    command, env = [*HARNESS, *map(str, args)], os.environ | (env or {})
    settings = {"capture_output": True, "text": True, "timeout": 300}
    return _checked(subprocess.run(command, cwd=cwd, input=input, env=env, **settings), status)


def _checked(result, status):
    assert status in (None, result.returncode), result.stdout + result.stderr
    assert "\nTraceback" not in "\n" + result.stderr, result.stderr
    return result


@contextmanager
def _as_a_new_process():
    """Keep one command's view of the machine, and its `--verbose` or `--trace`, from the next."""
    find_bubblewrap.cache_clear()
    try:
        with pytest.MonkeyPatch.context() as patch:
            # Without pytest's handlers, a warning in the log reaches stderr as it does for a user.
            patch.setattr(logging.root, "handlers", [])
            yield
    finally:
        find_bubblewrap.cache_clear()
        show_log.cache_clear()
        for logger in map(logging.getLogger, ("harness", TRACE_LOGGER)):
            logger.handlers, logger.propagate = [], True
            logger.setLevel(logging.NOTSET)


def start_harness(*args, **settings):
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | settings
    return subprocess.Popen([*HARNESS, *map(str, args)], **settings)


def write_config(folder, bots, divisions, file="league.yaml", **settings):
    """JSON is YAML. The seed is fixed unless the test says otherwise."""
    path = Path(folder, file)
    config = {"seed": 1, "bots": bots, "divisions": divisions} | settings
    path.write_text(json.dumps(config, indent=1, ensure_ascii=False))
    return path


def house_bots(*names):
    return {name: f"builtin:{name}" for name in names}


def exported(config, *args):
    return [json.loads(line) for line in harness("export", config, *args).stdout.splitlines()]


def leaderboards(config, *args):
    return json.loads(harness("leaderboard", config, "--format", "json", *args).stdout)["divisions"]


def stored(path):
    with read_store(path) as store:
        return store.last_match_id()


def plays_nothing(config, **settings):
    """Run a tournament again, and say whether that added no match."""
    before = len(exported(config))
    harness("tournament", config, **settings)
    return len(exported(config)) == before


def match_result(*args, run=harness, **settings):
    return json.loads(run("match", *args, "--json", **settings).stdout)


def assert_holds(old, new):
    """A later harness may add fields, but keeps those there were."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(value, new[key])
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


def assert_same_results(old_boards, new_boards):
    """Like `assert_holds`, for the leaderboards of a release that ranked by mu - 3 sigma."""
    of_the_order = {"rating", "rank", "even_rank", "final_place", "chance_better_than_next"}
    for old, new in zip(old_boards, new_boards, strict=True):
        assert_holds({key: old[key] for key in old.keys() - {"standings", "notes"}}, new)
        rows = {(row["bot"], row["version"]): row for row in new["standings"]}
        assert len(rows) == len(old["standings"])
        for row in old["standings"]:
            kept = {key: row[key] for key in row.keys() - of_the_order}
            assert_holds(kept, rows[row["bot"], row["version"]])


def wait_until(condition, seconds=60):
    """The limit only keeps a broken test from hanging."""
    deadline = monotonic() + seconds
    while not (value := condition()):
        assert monotonic() < deadline, "it never happened"
        sleep(0.02)
    return value


def needs(*programs):
    """Skips a test on a user's machine that lacks a program, but never in CI."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(
        bool(missing) and not os.environ.get("CI"), reason=f"needs {', '.join(missing)}"
    )
