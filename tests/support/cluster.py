"""A real Dask scheduler and workers on 127.0.0.1, each in its own folder."""

import json
import os
import subprocess
import sys

from tests.support.cli import wait_until

# Left to itself, Dask would serve HTTP on every interface.
LOOPBACK_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder, env=None):
        self.folder, self.env, self.processes = folder, env or {}, {}

    def __enter__(self):
        file = self.folder / "scheduler.json"
        protocol = "tls" if self.env else "tcp"
        self._start(
            "scheduler", "scheduler", "--port", 0, "--protocol", protocol, "--scheduler-file", file
        )
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        return self

    def __exit__(self, *_):
        for process in self.processes.values():
            process.kill()
            process.wait()

    def add_workers(self, *names, env=None):
        for name in names:
            flags = ["--name", name, "--nthreads", 1, "--no-nanny", "--local-directory", "."]
            self._start(name, "worker", self.address, *flags, env=env)
        wait_until(lambda: all("Registered to" in self.log(name) for name in names))

    def log(self, name):
        return (self.folder / name / "log").read_text()

    def _start(self, name, role, *arguments, env=None):
        (self.folder / name).mkdir(parents=True)
        with (self.folder / name / "log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", "dask", role, *map(str, arguments), *LOOPBACK_ONLY],
                cwd=self.folder / name,
                env=os.environ | self.env | (env or {}),
                stdout=log,
                stderr=log,
            )
