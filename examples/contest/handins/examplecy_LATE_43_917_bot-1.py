"""Always takes the first legal action."""

import json
import sys

for message in map(json.loads, sys.stdin):
    if "id" in message:
        action = message.get("legal", [None])[0]
        print(json.dumps({"id": message["id"], "action": action, "reuse": True}), flush=True)
