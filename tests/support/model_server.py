"""A stand-in for an OpenAI-compatible server, on 127.0.0.1."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-stand-in-0123456789"


def first_listed(messages):
    """Answer with the first action that the prompt lists."""
    listed = re.search(r"^\w\d \(.*?\): (\S+)|^(\{.*\})", messages[0]["content"], re.MULTILINE)
    return f"It comes first.\nACTION: {listed[1] or listed[2]}" if listed else "OK"


def completion(text, finish_reason="stop", **more):
    choice = {"message": {"role": "assistant", "content": text, **more}}
    usage = {"prompt_tokens": 100, "completion_tokens": 7}
    return {"choices": [choice | {"finish_reason": finish_reason}], "usage": usage}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        given = self.headers["Authorization"].removeprefix("Bearer ")
        if self.server.key not in (None, given):
            self.send(401, {"error": {"message": f"{given} is wrong, as is {given[:-4]}"}})
        elif request["model"] not in self.server.models:
            self.send(404, {"error": {"message": f"{given} has no model {request['model']}"}})
        elif self.server.limit_name not in request:
            self.send(400, {"error": {"message": f"Use '{self.server.limit_name}' instead."}})
        else:
            answer = self.server.answer(request["messages"])
            self.send(200, completion(answer) if isinstance(answer, str) else answer)

    def send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def model_server():
    """Yield a server, whose `key`, `models`, `limit_name` and `answer` may be changed."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.address = f"http://127.0.0.1:{server.server_port}/v1"
        server.key, server.models, server.answer, server.requests = KEY, ["tiny"], first_listed, []
        server.limit_name = "max_tokens"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
