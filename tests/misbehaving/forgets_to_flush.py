import os

from plain import messages, reply_to

with os.fdopen(1, "wb") as buffered:
    for message in messages():
        buffered.write(reply_to(message))
        if message["type"] == "start":
            buffered.flush()
