"""A scripted model on loopback, which speaks Anthropic's Messages API as DSH expects."""

import json
import threading
import uuid
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockModel(ThreadingHTTPServer):
    """Plays `scripts`: from a prompt's text to the `(tool, arguments)` calls that it leads to.

    In place of a call, a step may be another script's prompt: the model then waits for its end.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts = {}
        self.requests = []
        self.ended = defaultdict(threading.Event)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def next_call(self, request):
        texts = [block.get("text") for block in blocks(request)]
        prompts = [text for text in texts if text in self.scripts]
        if not prompts or not request.get("tools"):
            return None
        steps = self.scripts[prompts[-1]]
        while steps and isinstance(steps[0], str):
            assert self.ended[steps.pop(0)].wait(60)
        if steps:
            return steps.pop(0)
        self.ended[prompts[-1]].set()
        return None

    def tools(self):
        """The names of the tools that the model was offered."""
        return {tool["name"] for request in self.requests for tool in request.get("tools", [])}

    def results(self, tool):
        """What the model was shown of each call of `tool`, in order."""
        seen = [block for request in self.requests for block in blocks(request)]
        ids = {block["id"] for block in seen if block.get("name") == tool}
        shown = {b["tool_use_id"]: b for b in seen if b.get("tool_use_id") in ids}
        return ["".join(part["text"] for part in parts(block)) for block in shown.values()]


def parts(holder):
    content = holder["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def blocks(request):
    return [block for message in request["messages"] for block in parts(message)]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        if call := self.server.next_call(request):
            block = {"type": "tool_use", "id": uuid.uuid4().hex, "name": call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": "m", "role": "assistant", "model": "mock", "content": [], "usage": usage}
        stop = {"stop_reason": "tool_use" if call else "end_turn"}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ]:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
