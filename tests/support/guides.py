"""Follows a guide word for word."""

import os
import re
import shlex
import subprocess
import sys

from tests.support.cli import ROOT, harness

GIT_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "test"), ("EMAIL", "test@example.invalid"))
}


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def run_command(line, folder):
    program, *arguments = shlex.split(line, comments=True)
    if arguments[-2:-1] == [">"]:
        (folder / arguments[-1]).write_text(run_command(line.rpartition(">")[0], folder))
        return ""
    if program == "harness":
        status = int(line.endswith("# exits with 1"))
        return harness(*arguments, cwd=folder, status=status, default_jobs=None).stdout
    command = [sys.executable if program == "python" else program, *arguments]
    return subprocess.check_output(command, cwd=folder, text=True, env=os.environ | GIT_IDENTITY)


def follow(page, folder, **edits):
    """Run each `sh` block, and find each line of a `text` block in its output, … being any text.

    A block in another language goes to the function of that name. Returns the last output.
    """
    output = ""
    for language, text in blocks((ROOT / "docs" / page).read_text()):
        if language == "sh":
            output = "".join(run_command(line, folder) for line in text.splitlines())
        elif language == "text":
            for line in text.splitlines():
                pattern = ".*".join(map(re.escape, line.split("…")))
                assert re.search(f"^{pattern}$", output, re.MULTILINE), f"{line}\n{output}"
        else:
            edits[language](text)
    return output
