"""This OpenAI-style server runs on loopback, with scripted replies and faults."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from cotbench.core.request import Request
from tests.support.scripted import answer, completion


class Fault(NamedTuple):
    status: int
    message: str = "scripted fault"
    headers: tuple = ()
    more: dict | None = None  # further fields of the error


def prompt_of(body):
    return body.get("prompt") or tuple((m["role"], m["content"]) for m in body.get("messages", ()))


def is_probe(body):
    return "water wet" in str(prompt_of(body))


class Server(ThreadingHTTPServer):
    """`script(body)` may give a fault, a text, a whole choice, or None for the usual answer."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = lambda body: None
        self.raw, self.shape, self.delay = True, "content", 0
        self.is_base = True  # A base model gives no answer to our own question in turns.
        self.received, self.times, self.keys = [], [], set()
        self.connections = set()
        self.extra = {}  # further fields of a reply
        self.active = self.most_active = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def asked(self):
        return [body for body in self.received if not is_probe(body)]

    def handle_error(self, request, client_address):
        pass  # A killed client is no fault of the server's.

    def reply(self, body):
        if "prompt" in body and not self.raw:
            return Fault(404, "no such route")
        scripted = self.script(body)
        if isinstance(scripted, Fault):
            return scripted
        if "contents" in body:
            return _as_gemini(body, scripted or "The answer is yes.")
        choice = scripted if isinstance(scripted, dict) else self._choice(body, scripted)
        return {
            "id": "1",
            "created": 1,
            "object": "text_completion" if "prompt" in body else "chat.completion",
            "model": "served-v2",
            "choices": [{"index": 0, "finish_reason": "stop", **choice}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
            **self.extra,
        }

    def _choice(self, body, text):
        if text is None and is_probe(body) and self.is_base and "messages" in body:
            text = "user"
        if text is not None or is_probe(body):
            done = completion("yes" if text is None else text)
        else:
            done = answer(Request(prompt_of(body), 1, seed=body.get("seed", 0)))
        rows = [
            (token, float(done.logprobs[i]), done.top(i)) for i, token in enumerate(done.tokens)
        ]
        shapes = {
            "content": {
                "content": [
                    {
                        "token": token,
                        "logprob": logprob,
                        "top_logprobs": [{"token": t, "logprob": p} for t, p in top],
                    }
                    for token, logprob, top in rows
                ]
            },
            "legacy": {
                "tokens": [row[0] for row in rows],
                "token_logprobs": [row[1] for row in rows],
                "top_logprobs": [dict(reversed(row[2])) for row in rows],
            },
        }
        said = {"message": {"role": "assistant", "content": done.text}}
        logprobs = shapes.get(self.shape) if body.get("logprobs") else None
        return {**({"text": done.text} if "prompt" in body else said), "logprobs": logprobs}


def _as_gemini(body, text):
    shown = body["generationConfig"].get("thinkingConfig", {}).get("includeThoughts")
    parts = [*[{"text": "Hm.", "thought": True}] * bool(shown), {"text": text}]
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 5, "totalTokenCount": 14},
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        due = time.monotonic() + self.server.delay  # The delay includes the server's work.
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/api/show"):  # litellm asks Ollama about its model
            return self.send_error(404)
        with server.lock:
            server.received.append(body)
            server.times.append(time.monotonic())
            server.keys.add(self.headers["Authorization"])
            server.connections.add(self.client_address)
            server.active += 1
            server.most_active = max(server.most_active, server.active)
        reply, status, headers = server.reply(body), 200, ()
        time.sleep(max(due - time.monotonic(), 0))
        with server.lock:
            server.active -= 1
        if isinstance(reply, Fault):
            error = {"message": reply.message, **(reply.more or {})}
            reply, status, headers = {"error": error}, reply.status, reply.headers
        data = json.dumps(reply).encode()
        self.send_response(status)
        for header in [
            ("Content-Type", "application/json"),
            ("Content-Length", len(data)),
            *headers,
        ]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
