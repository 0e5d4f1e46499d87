import time

from plain import play, write


def stream(message):
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        write(b"\n" * 100_000)


play(stream)
