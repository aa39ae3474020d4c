"""What the loopback model servers share: a thread, a script of answers and a record of requests."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Says:
    """A model's answer. `thinking` tokens come out of the request's limit first, as on the real services."""

    text: str = ""
    calls: list = field(default_factory=list)
    """Tool calls, each as (name, arguments)."""
    cut_off: bool = False
    thinking: int = 0
    delay: float = 0

    def within(self, limit):
        return Says(cut_off=True, thinking=limit) if limit and self.thinking >= limit else self

    def numbered_calls(self):
        for number, (name, arguments) in enumerate(self.calls):
            yield f"id{number}", name, arguments if isinstance(arguments, str) else json.dumps(arguments)


@dataclass
class Raw:
    """An HTTP response as it is: JSON, or a string for a page. The status 0 drops the connection."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=lambda: {"Retry-After-Ms": "1"})


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict


class ModelServer:
    """Serves while in a `with`, from a thread, so that blocking tests and subprocesses can use it too.

    It gives its answers in order, and then the last one again. An answer is a string, a `Says`, a `Raw`, or a function
    of the request's body that returns one. With `key` or `models`, it refuses any other.
    """

    prefix = ""

    def __init__(self, *answers, key=None, models=None):
        self.answers = list(answers) or ["sounds good"]
        self.key = key
        self.models = models
        self.requests = []
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{self.prefix}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def shown(self):
        """Everything that was sent, as one text to search."""
        return "\n".join(json.dumps(seen.body, ensure_ascii=False) for seen in self.requests)

    def respond(self, seen):
        self.requests.append(seen)
        sent_key = seen.headers.get("authorization", "").removeprefix("Bearer ")
        if self.key and sent_key != self.key:
            return self.error(401, f"Incorrect API key provided: {sent_key}.")
        if seen.path == "/v1/models":
            return Raw(200, self.listing(["test"] if self.models is None else self.models))
        if seen.path not in self.routes():
            return Raw(404, "404 page not found")
        if self.models is not None and seen.body["model"] not in self.models:
            return self.error(404, f"model '{seen.body['model']}' not found")
        if "(fact) a fact about my life" in json.dumps(seen.body):  # The step before a draft uses up no answer.
            return self.routes()[seen.path](seen.body, Says("Is this small talk? (chat)"))
        with self._lock:
            answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if callable(answer):
            answer = answer(seen.body)
        if isinstance(answer, Raw):
            return answer
        says = Says(answer) if isinstance(answer, str) else answer
        self._closing.wait(says.delay)
        return self.routes()[seen.path](seen.body, says)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.server.fake.respond(Seen(self.path.partition("?")[0], headers, body))
        if not raw.status:
            return
        is_page = isinstance(raw.body, str)
        payload = (raw.body if is_page else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        kind = "text/html" if is_page else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": len(payload), **raw.headers}.items():
            self.send_header(name, value)
        try:
            self.end_headers()
            self.wfile.write(payload)
        except ConnectionError:  # The client's deadline has passed.
            pass

    do_GET = do_POST

    def log_message(self, *_):
        pass
