"""A stand-in for the Messages API on loopback. A function of the request plays the model."""

import json
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"input_tokens": 1000, "output_tokens": 100}


def say(text):
    return {"type": "text", "text": text}


def use(tool, **arguments):
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": tool, "input": arguments}


def delegate(agent_type):
    return use("Agent", subagent_type=agent_type, description="Help", prompt="Do the subagent's task.")


class Request:
    """What the client sent."""

    def __init__(self, body):
        self.body = body
        self.tools = {tool["name"] for tool in body.get("tools", [])}
        self.step = sum(message["role"] == "assistant" for message in body["messages"])
        blocks = [block for message in body["messages"] for block in _blocks(message["content"])]
        self.texts = [block["text"] for block in blocks if block["type"] == "text"]
        self.text = "\n".join(self.texts)
        self.results = [block for block in blocks if block["type"] == "tool_result"]

    def listing(self, agent_type):
        """The lines that offer an agent to the model."""
        return [line for line in self.text.splitlines() if line.startswith(f"- {agent_type}: ")]


def _blocks(content):
    return [say(content)] if isinstance(content, str) else content


class ScriptedApi(ThreadingHTTPServer):
    """`model(request)` returns content blocks, or an HTTP status to fail with."""

    def __init__(self, model):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model
        self.requests = []
        self.fetched = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # an interrupted client hangs up
            super().handle_error(request, client_address)

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self.server.fetched.append(self.path)
        self.send_error(404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.path.partition("?")[0] != "/v1/messages":
            return self.do_GET()
        request = Request(json.loads(body))
        self.server.requests.append(request)
        reply = self.server.model(request)
        if isinstance(reply, int):
            error = {"type": "error", "error": {"type": "api_error", "message": "Scripted failure"}}
            return self._send(reply, "application/json", json.dumps(error))
        events = _events(request.body["model"], reply)
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return self._send(200, "text/event-stream", stream)

    def _send(self, status, content_type, text):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode("ascii"))


def _events(model, blocks):
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": message | {"content": [], "usage": USAGE}}
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            start, delta = say(""), {"type": "text_delta", "text": block["text"]}
        else:
            start = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop_reason = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": USAGE}
    yield {"type": "message_stop"}
