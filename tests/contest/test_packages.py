"""Submissions' dependencies, from a local folder of packages."""

import hashlib
import json
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import HarnessError, UsageError
from harness.contest import packages
from harness.contest.packages import node_requirements, python_requirements
from tests.support.cli import exported, harness, needs, plays_nothing
from tests.support.guides import run_command
from tests.support.hand_ins import (
    by_bot,
    standings,
    student,
    tarred,
    unexecutable,
    write_contest,
    zipped,
)

SUBMISSIONS = {"folder": "handins", "dependencies": True}


def wheel(index, name, requires=""):
    about = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
    files = {
        f"{name}.py": "SKILL = 1",
        f"{name}-1.0.dist-info/METADATA": about + f"Requires-Dist: {requires}\n" * bool(requires),
        f"{name}-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        f"{name}-1.0.dist-info/RECORD": "",
    }
    zipped(index / f"{name}-1.0-py3-none-any.whl", files)


def needing(name):
    return {"bot.py": student(f"{name}.SKILL", before=f"import {name}"), "requirements.txt": name}


@needs("bwrap")
@pytest.mark.slow
def test_wheels_are_installed_once_and_no_code_is_run(tmp_path):
    index, ran = tmp_path / "index", tmp_path / "ran"
    setup = f"open({str(ran)!r}, 'w')"
    project = '[build-system]\nrequires = []\nbuild-backend = "setup"\nbackend-path = ["."]'
    source = {"source-1.0/setup.py": setup, "source-1.0/pyproject.toml": project}
    tarred(index / "source-1.0.tar.gz", source)
    wheel(index, "inner")
    wheel(index, "outer", requires="inner")
    wheel(index, "sly", requires=f"source @ {(index / 'source-1.0.tar.gz').as_uri()}")
    for name in ("outer", "source", "sly", "absent"):
        unexecutable(
            tmp_path / "handins" / name, needing(name) | {"setup.py": setup, "pip.py": setup}
        )
    env = {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(index),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    settings = {"bots": {"greedy": "builtin:greedy"}}

    said = harness("tournament", write_contest(tmp_path, **settings), env=env).stderr
    assert "requirements.txt is not installed" in said
    assert len(standings(tmp_path / "contest.yaml")["excluded"]) == 4

    config = write_contest(tmp_path, submissions=SUBMISSIONS, **settings)
    harness("tournament", config, "--fail-on-fault", env=env)
    excluded = by_bot(standings(config)["excluded"])
    assert excluded.keys() == {"source", "sly", "absent"}
    assert all("packages could not be installed" in row["reason"] for row in excluded.values())
    assert not ran.exists()

    for gone in (index, tmp_path / "cache", *(tmp_path / "handins" / name for name in excluded)):
        shutil.rmtree(gone)
    assert plays_nothing(config, env=env)
    number = next(match["id"] for match in exported(config) if "outer" in match["bots"])
    rerun = harness("debug", config, number, "--bot", "outer", "--on-clock", env=env)
    assert "same choice" in rerun.stdout


@needs("bwrap", "npm")
def test_node_packages_are_installed_and_no_script_is_run(tmp_path):
    index, ran = tmp_path / "index", tmp_path / "ran"
    scripts = dict.fromkeys(["preinstall", "install", "postinstall", "prepare"], f"touch {ran}")
    about = {"name": "choose", "version": "1.0.0", "scripts": scripts}
    code = "module.exports = (legal) => legal[0];"
    tarred(
        index / "choose.tgz", {"package/package.json": json.dumps(about), "package/index.js": code}
    )
    bot = """const choose = require("choose");
    require("readline").createInterface({input: process.stdin}).on("line", (line) => {
      const {id, legal} = JSON.parse(line);
      if (id) console.log(JSON.stringify({id, action: legal && choose(legal)}));
    });"""
    listed = {
        "dependencies": {"choose": "^1.0.0"},
        "devDependencies": {"x": "1"},
        "scripts": scripts,
    }
    files = {"bot.js": bot, "package.json": json.dumps(listed), ".npmrc": "ignore-scripts=false"}
    unexecutable(tmp_path / "handins" / "team", files)
    config = write_contest(tmp_path, submissions=SUBMISSIONS, bots={"greedy": "builtin:greedy"})
    with registry(index, about) as env:
        harness("tournament", config, "--fail-on-fault", env=env)
    assert standings(config)["excluded"] == []
    assert not ran.exists()


@contextmanager
def registry(index, about):
    """Serve one package on the loopback address, and give the variables that point npm at it."""
    handler = partial(SimpleHTTPRequestHandler, directory=index)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        address = f"http://127.0.0.1:{server.server_port}/"
        versions = {"1.0.0": about | {"dist": {"tarball": f"{address}choose.tgz"}}}
        (index / "choose").write_text(json.dumps({"name": "choose", "versions": versions}))
        threading.Thread(target=server.serve_forever).start()
        try:
            yield {
                "npm_config_registry": address,
                "NPM_CONFIG_REGISTRY": address,
                "no_proxy": "127.0.0.1",
                "npm_config_cache": str(index.with_name("npm")),
            }
        finally:
            server.shutdown()


@needs("npm", "git")
@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["git+file://", "file:"])
def test_no_code_is_run_of_what_a_package_takes_from_git_or_a_folder(tmp_path, monkeypatch, scheme):
    index, inner, ran = tmp_path / "index", tmp_path / "inner", tmp_path / "ran"
    sly = {"name": "inner", "version": "1.0.0", "scripts": {"prepare": f"touch {ran}"}}
    unexecutable(inner, {"package.json": json.dumps(sly)})
    for command in ("git init -q", "git add .", "git commit -qm first"):
        run_command(command, inner)
    about = {"name": "choose", "version": "1.0.0", "dependencies": {"inner": f"{scheme}{inner}"}}
    tarred(index / "choose.tgz", {"package/package.json": json.dumps(about)})
    # An npm that does not heed --ignore-scripts, as npm 10 does not for these.
    heedless = 'for word; do shift; [ "$word" = --ignore-scripts ] || set -- "$@" "$word"; done'
    fake_npm(tmp_path, monkeypatch, f'{heedless}\nexec {shutil.which("npm")} "$@"')
    (place := tmp_path / "place").mkdir()
    with registry(index, about) as env:
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        with pytest.raises(UsageError, match="nothing is run"):
            packages._install_modules(place, ["choose@1"])
    assert not ran.exists()


def fake_npm(folder, monkeypatch, script):
    unexecutable(folder, {"bin/npm": f"#!/bin/sh\n{script}\n"})
    (folder / "bin" / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder / "bin"), prepend=":")


@needs("npm")
def test_an_npm_that_could_start_a_process_is_refused(tmp_path, monkeypatch):
    fake_npm(tmp_path, monkeypatch, f'unset NODE_OPTIONS\nexec {shutil.which("npm")} "$@"')
    with pytest.raises(HarnessError, match="cannot be kept from running"):
        packages._install_modules(tmp_path, ["choose@1"])


@pytest.mark.parametrize(
    "line",
    [
        *("-e .", "--index-url x", "-r more.txt", "./mine", "mine.whl", "mine.tar.gz"),
        *("x @ file:///x", "git+ssh://x/y", "x --no-binary :all:", "${HOME}", "x; a"),
    ],
)
def test_a_requirement_is_only_a_name_and_versions(tmp_path, line):
    (tmp_path / "list").write_text(f"numpy\n{line}\n")
    with pytest.raises(UsageError, match="not URLs, paths or options"):
        python_requirements(tmp_path / "list")


def test_requirements_are_read_as_powershell_saves_them(tmp_path):
    text = "# Mine\r\nnumpy >= 1.26, <3  # why\r\n\r\nzope.a[b]==1.*; python_version > '3'\r\n"
    (tmp_path / "list").write_text(text, encoding="utf-16")
    assert python_requirements(tmp_path / "list") == [
        "numpy<3,>=1.26",
        'zope-a[b]==1.*; python_version > "3"',
    ]


def test_requirements_are_read_as_uv_poetry_and_pip_freeze_write_them(tmp_path):
    text = """# This file was autogenerated by uv via the following command:
-e .
backports.lzma==0.0.14 ; sys_platform == 'linux' \\
    --hash=sha256:0a \\
    --hash=sha256:0b
    # via mine
harness
Harness==0.1
harness-tools==2
tabletop-harness @ file:///home/me/harness
-e git+ssh://git@example.invalid/harness.git@0a#egg=tabletop_harness
# Editable install with no version control (tabletop-harness==1.0)
-e /home/me/harness
"""
    (tmp_path / "list").write_text(text.replace("\n", "\r\n"))
    assert python_requirements(tmp_path / "list") == [
        'backports-lzma==0.0.14; sys_platform == "linux"',
        "harness-tools==2",
    ]


@pytest.mark.slow
def test_wheels_are_installed_by_a_harness_that_has_no_pip(tmp_path, monkeypatch):
    wheel(tmp_path, "harness")
    wheel(tmp_path, "outer", requires="harness")
    monkeypatch.setattr(packages, "find_spec", lambda name: None)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    assert packages._python_with_pip() != sys.executable
    packages._install_wheels(tmp_path, ["outer"])
    assert [path.name for path in tmp_path.glob(".packages/*.py")] == ["outer.py"]


@pytest.mark.parametrize(
    "versions", ["file:..", "..", "a/b", "github:a/b", "npm:x@1", "x.tgz", "~/x"]
)
def test_a_node_dependency_is_only_a_name_and_versions(tmp_path, versions):
    (tmp_path / "list").write_text(json.dumps({"dependencies": {"x": versions}}))
    with pytest.raises(UsageError, match="not URLs, paths or options"):
        node_requirements(tmp_path / "list")


@needs("bwrap", "cargo", "javac")
def test_vendored_crates_and_jars_build_offline(tmp_path):
    reply = json.dumps('{"id":1}\n')
    crate = {
        "Cargo.toml": '[package]\nname = "words"\nversion = "1.0.0"\n',
        "src/lib.rs": f"pub const REPLY: &str = {reply};",
        "build.log": "",
        "make.sh": "true\r\n",
    }
    sums = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in crate.items()}
    crate[".cargo-checksum.json"] = json.dumps({"files": sums, "package": "0" * 64})
    sources = '[source.crates-io]\nreplace-with = "v"\n[source.v]\ndirectory = "vendor"'
    rust = {f"vendor/words/{name}": text for name, text in crate.items()} | {
        "Cargo.toml": '[package]\nname = "mine"\nversion = "0.1.0"\n[dependencies]\nwords = "1"\n',
        ".cargo/config.toml": sources,
        "src/main.rs": 'fn main() { print!("{}", words::REPLY) }',
    }
    zipped(tmp_path / "handins" / "rust.zip", rust)
    words = f"public class Words {{ public static String reply = {reply}; }}"
    unexecutable(tmp_path, {"Words.java": words})
    subprocess.run(["javac", "Words.java"], cwd=tmp_path, check=True)
    jar = {"Words.class": (tmp_path / "Words.class").read_bytes()}
    zipped(tmp_path / "handins" / "java" / "lib" / "words.jar", jar)
    main = "public static void main(String[] a) { System.out.print(Words.reply); }"
    unexecutable(tmp_path / "handins" / "java", {"Bot.java": f"class Bot {{ {main} }}"})
    harness("tournament", config := write_contest(tmp_path))
    assert standings(config)["excluded"] == []
