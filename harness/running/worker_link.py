"""The near end of a worker process."""

import threading
from contextlib import ExitStack, suppress

from msgspec import msgpack, structs

from harness.errors import HarnessError
from harness.processes.cores import claim_cores
from harness.processes.keeper import PYTHON_MODULE, Kept
from harness.running import worker
from harness.running.worker import Batch, Played, Setup, read_frame, write_frame

_CLOSING_SECONDS = 10
_decode_played = msgpack.Decoder(Played).decode


class WorkerLink:
    """Plays one batch at a time. If the worker dies, the next batch starts another."""

    def __init__(self, setup: Setup, pinned: bool = True) -> None:
        self._claims = ExitStack()
        cores = claim_cores(setup.allowance.cores, self._claims) if pinned else []
        self._setup = structs.replace(setup, cores=cores)
        self._kept: Kept | None = None

    def send(self, batch: Batch) -> None:
        frames: list[Setup | Batch] = [batch]
        if self._kept is None:
            try:
                self._kept = Kept([*PYTHON_MODULE, worker.__name__])
            except OSError as error:
                raise HarnessError(f"could not start a worker: {error.strerror}") from None
            frames.insert(0, self._setup)
        assert self._kept.process.stdin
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
        if frame is None:
            self._kept = None
            kept.end()
            return Played()
        return _decode_played(frame)

    def begin_closing(self, gently: bool) -> None:
        """Gently means that bots whose match is over get their second to exit."""
        if self._kept and not gently:
            self._kept.cut_off()
        elif self._kept and (requests := self._kept.process.stdin):
            with suppress(OSError):
                requests.close()

    def finish_closing(self) -> list[str]:
        """Returns the worker's last warnings."""
        warnings = []
        if kept := self._kept:
            assert kept.process.stdout
            impatience = threading.Timer(_CLOSING_SECONDS, kept.cut_off)
            impatience.start()
            try:
                while frame := read_frame(kept.process.stdout):
                    warnings += _decode_played(frame).warnings
            finally:
                impatience.cancel()
                kept.end()
        self._claims.close()
        return warnings
