"""Always takes the last legal action."""

import json
import sys

for message in map(json.loads, sys.stdin):
    if "id" in message:
        action = message.get("legal", [None])[-1]
        print(json.dumps({"id": message["id"], "action": action, "reuse": True}), flush=True)
