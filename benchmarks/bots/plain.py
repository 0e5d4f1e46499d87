"""Plays at random with no SDK and no `reuse`."""

import json
import random
import sys

for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        action = random.choice(message.get("legal", [None]))
        print(json.dumps({"id": message["id"], "action": action}), flush=True)
