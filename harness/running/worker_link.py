"""The near end of a worker process."""

import subprocess
from contextlib import ExitStack, suppress

from msgspec import msgpack, structs

from harness.errors import HarnessError
from harness.processes.bot_process import EXIT_GRACE_SECONDS
from harness.processes.cores import claim_cores
from harness.processes.keeper import PYTHON_MODULE, Kept
from harness.running import worker
from harness.running.worker import Batch, Played, Setup, read_frame, write_frame

_decode_played = msgpack.Decoder(Played).decode


class WorkerLink:
    """Plays one batch at a time. If the worker dies, the next batch starts another."""

    def __init__(self, setup: Setup, pinned: bool = True) -> None:
        self._claims = ExitStack()
        cores = claim_cores(setup.allowance.cores, self._claims) if pinned else []
        self._setup = structs.replace(setup, cores=cores)
        self._kept: Kept | None = None
        self._busy = False

    def send(self, batch: Batch) -> None:
        frames: list[Setup | Batch] = [batch]
        if self._kept is None:
            try:
                self._kept = Kept([*PYTHON_MODULE, worker.__name__])
            except OSError as error:
                raise HarnessError(f"could not start a worker: {error.strerror}") from None
            frames.insert(0, self._setup)
        assert self._kept.process.stdin
        self._busy = True
        # If the worker has died, `receive` finds out.
        with suppress(BrokenPipeError):
            for frame in frames:
                write_frame(self._kept.process.stdin, frame)

    def fileno(self) -> int:
        """Readable once `receive` has something to say."""
        assert self._kept and self._kept.process.stdout
        return self._kept.process.stdout.fileno()

    def receive(self) -> Played:
        kept = self._kept
        assert kept and kept.process.stdout
        frame = read_frame(kept.process.stdout)
        self._busy = False
        if frame is None:
            self._kept = None
            kept.end()
            return Played()
        return _decode_played(frame)

    def begin_closing(self, gently: bool) -> None:
        """Gently means that waiting bots get their second to exit."""
        if kept := self._kept:
            if self._busy or not gently:
                kept.cut_off()
            elif kept.process.stdin:
                with suppress(OSError):
                    kept.process.stdin.close()

    def finish_closing(self) -> None:
        if kept := self._kept:
            with suppress(subprocess.TimeoutExpired):
                kept.process.wait(2 * EXIT_GRACE_SECONDS)
            kept.end()
        self._claims.close()
