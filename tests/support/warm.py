"""Runs a harness command in a fork of a Python that has done its imports already.

Importing is most of what a short command costs, and the tests run a thousand of them. The command
still has a process of its own, with its own folder, environment and streams. Commands take turns
between a few such Pythons, whose hash seeds differ, so that an order that depends on hashing shows.
`start_harness` and `.ci/installed` start their commands from nothing.
"""

import gc
import json
import os
import queue
import re
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from pathlib import Path

_SERVERS = 3
_MESSAGE_BYTES = 1 << 20
_IMPORTS = (
    *("harness.cli", "harness.api.playing", "harness.api.experiments", "harness.api.examining"),
    *("harness.cli.output.results", "harness.cli.output.progress", "harness.web.report"),
    *("numpy.ma", "pathspec", "platformdirs", "rich.cells", "trueskill"),
)


def _read_at_start(env):
    return {key: value for key, value in env.items() if re.match("PYTHON|LC_|LANG", key)}


_STARTING_ENV = dict(os.environ)


def can_run(env):
    """Whether a new Python with this environment would start as the servers did."""
    return sys.platform == "linux" and _read_at_start(env) == _read_at_start(_STARTING_ENV)


@cache
def _servers():
    idle = queue.Queue()
    for _ in range(_SERVERS):
        near, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with far:  # A server ends when this process does, since its socket then closes.
            command = [sys.executable, "-P", __file__, str(far.fileno())]
            streams = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL)
            process = subprocess.Popen(
                command, pass_fds=[far.fileno()], env=_STARTING_ENV, **streams
            )
        idle.put((near, process))
    return idle


def run(args, cwd, env, input, seconds):
    """Give what `subprocess.run` would for `harness ARGS`, with its output captured as text."""
    server = connection, _ = _servers().get()
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(3)]
        files[0].write(input)
        files[0].seek(0)
        request = json.dumps([args, str(Path(cwd or ".").absolute()), env, seconds]).encode()
        socket.send_fds(connection, [request], [file.fileno() for file in files])
        status = int(connection.recv(100))
        _servers().put(server)
        for file in files:
            file.seek(0)
        return subprocess.CompletedProcess(args, status, files[1].read(), files[2].read())


def _serve(connection):
    """Fork for each request. This returns only in a fork, which is then ready to be the command."""
    while True:
        request, streams, _, _ = socket.recv_fds(connection, _MESSAGE_BYTES, 3)
        if not request:
            os._exit(0)
        args, cwd, env, seconds = json.loads(request)
        child = os.fork()
        for number, stream in enumerate(streams):
            if not child:
                os.dup2(stream, number)
            os.close(stream)
        if not child:
            connection.close()
            os.chdir(cwd)
            os.environ.clear()
            os.environ.update(env)
            sys.argv = ["harness", *args]
            signal.alarm(seconds)  # So that a broken command cannot hang the tests.
            return
        connection.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


if __name__ == "__main__":
    os.putenv("OPENBLAS_NUM_THREADS", "1")
    for module in _IMPORTS:
        import_module(module)
    gc.freeze()
    _serve(socket.socket(fileno=int(sys.argv[1])))
    import_module("harness.cli").main()
