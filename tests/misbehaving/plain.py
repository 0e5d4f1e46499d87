"""A sound bot, and the parts that the misbehaving ones beside it are made of."""

import json
import sys


def messages():
    for line in sys.stdin.buffer:
        yield json.loads(line)


def reply_to(message, **extra):
    action = {"action": message["legal"][-1]} if "legal" in message else {}
    return json.dumps({"id": message["id"], **action, **extra}).encode() + b"\n"


def write(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def play(on_act=None, on_end=None, **extra):
    """`on_act` may return the bytes to send in place of the reply."""
    for message in messages():
        if "id" not in message:
            if on_end:
                on_end()
            continue
        instead = on_act(message) if on_act and message["type"] == "act" else None
        write(instead if isinstance(instead, bytes) else reply_to(message, **extra))


if __name__ == "__main__":
    play(reuse="reuse" in sys.argv)
