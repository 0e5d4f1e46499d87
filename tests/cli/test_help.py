"""`--help` starts with what a new user needs, and explains every command and flag."""

import re

import click

from harness.cli import cli
from tests.support.cli import harness

FIRST = ["new-bot", "check-bot", "match", "init", "tournament", "leaderboard"]


def commands():
    context = click.Context(cli)
    return {name: cli.get_command(context, name) for name in cli.list_commands(context)}


def test_the_top_has_only_what_a_first_bot_and_league_need():
    _usage, _about, first_steps, first_group, *_ = harness("--help").stdout.split("\n\n")
    assert re.findall(r"^ +harness (\S+)", first_steps, re.MULTILINE) == FIRST
    assert [line.split()[0] for line in first_group.splitlines()[1:]] == FIRST


def test_each_command_is_listed_with_its_whole_summary_on_one_line():
    lines = [line.split(maxsplit=1) for line in harness("--help").stdout.splitlines()]
    for name, command in commands().items():
        assert lines.count([name, command.help.splitlines()[0]]) == 1


def test_each_flag_is_explained_in_a_sentence():
    for name, command in commands().items():
        for flag in command.params:
            if isinstance(flag, click.Option):
                words = (flag.help or "").partition("[default")[0].strip()
                assert re.fullmatch(r"[A-Z].*\.", words), (name, flag.name)


def test_the_first_steps_work(tmp_path):
    text = harness("--help").stdout
    for step in re.findall(r"^ +harness ([^#\n]+)", text, re.MULTILINE):
        arguments = step.split()
        if arguments[0] == "check-bot":  # The tutorial's test runs it, and it is slow.
            continue
        if arguments[0] == "tournament":
            config = tmp_path / "league.yaml"
            entry = re.search(r"add `(.+)` to the bots", text)[1]
            config.write_text(config.read_text().replace("\nbots:\n", f"\nbots:\n  {entry}\n"))
            assert entry in config.read_text()
            arguments.append("--dry-run")
        harness(*arguments, cwd=tmp_path)
