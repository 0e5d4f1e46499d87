"""Notes its process and its first hand, for each match, in the file that it is given."""

import json
import os
import sys

from plain import play


def note(message):
    for event in message["events"]:
        if event["type"] == "deal" and len(event["cards"]) > 7:
            with open(sys.argv[1], "a") as file:
                file.write(json.dumps([os.getpid(), event["seat"], event["cards"]]) + "\n")


play(note, reuse=True)
