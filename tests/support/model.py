import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class StandInModel(ThreadingHTTPServer):
    """An OpenAI-compatible endpoint on loopback, which plays the replies that a test queues."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.replies = []
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def says(self, *parts, ending="done"):
        """`ending` is done, cut, garbage, or hang: silence until `released` is set."""
        self.replies.append((200, {}, parts, ending))

    def refuses(self, status, message, headers=None):
        self.replies.append((status, headers or {}, message, None))

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(
            body | {"path": self.path, "key": self.headers["Authorization"]}
        )
        status, headers, content, ending = self.server.replies.pop(0)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        if status != 200:
            self.wfile.write(json.dumps({"error": {"message": content}}).encode())
            return
        for part in content:
            self._event({"delta": {"content": part}})
        if ending == "hang":
            self.server.released.wait()
        if ending in ("done", "hang"):
            self._event({"delta": {}, "finish_reason": "stop"})
            self.wfile.write(b"data: [DONE]\n\n")
        elif ending == "garbage":
            self.wfile.write(b'data: {"choi\n\n')

    def log_message(self, *_):
        pass

    def _event(self, choice):
        data = json.dumps({"choices": [choice]}, ensure_ascii=False)
        self.wfile.write(f"data: {data}\n\n".encode())
