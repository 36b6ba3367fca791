"""The loopback server behind the marking page.

Only the page that it served can use it. It listens on 127.0.0.1, and answers only requests that
name that host (against DNS rebinding), come from no other origin, and carry the secret token.
"""

import json
import secrets
import socketserver
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any, Self
from urllib.parse import parse_qs, urlsplit

from ilpmine.core.errors import InputError
from ilpmine.io.store.records import to_json

Action = Callable[[dict[str, Any]], Any]

MAX_REQUEST_BYTES = 16_384
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = "Open the whole address that `ilpmine attention mark` printed; it changes at each start."


class MarkingServer(socketserver.ThreadingTCPServer):
    """Serves `page` at `url`, and answers a JSON POST to `/NAME` with `actions[NAME](body)`.

    Call `serve_forever()`, or use it in a `with` block to serve in the background.
    """

    daemon_threads = True
    allow_reuse_address = True

    def __init__(self, page: str, actions: Mapping[str, Action], port: int = 0) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise InputError(f"Cannot use port {port} ({error}). Choose another, or 0.") from None
        self.page, self.actions = page, actions
        self.token = secrets.token_urlsafe(24)
        self.hosts = [f"{host}:{self.server_address[1]}" for host in ("127.0.0.1", "localhost")]
        self.url = f"http://{self.hosts[0]}/?token={self.token}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: MarkingServer
    timeout = 60

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        if address.path == "/" and self._is_ours(parse_qs(address.query).get("token", [""])[0]):
            self._send(HTTPStatus.OK, self.server.page, "text/html")
        else:
            self._send(HTTPStatus.FORBIDDEN, _REFUSAL, "text/plain")

    def do_POST(self) -> None:
        status, answer = self._answer()
        self._send(status, to_json(answer), "application/json")

    def _answer(self) -> tuple[HTTPStatus, Any]:
        if not self._is_ours(self.headers.get("X-Ilpmine-Token", "")):
            return HTTPStatus.FORBIDDEN, {"error": _REFUSAL}
        action, body = self.server.actions.get(self.path[1:]), self._body()
        if action is None or not isinstance(body, dict):
            return HTTPStatus.BAD_REQUEST, {"error": "This is not a request of the marking page."}
        try:
            return HTTPStatus.OK, action(body)
        except InputError as error:
            return HTTPStatus.OK, {"error": str(error)}

    def _body(self) -> object:
        with suppress(ValueError, RecursionError):
            length = int(self.headers.get("Content-Length", ""))
            return json.loads(self.rfile.read(length)) if 0 < length <= MAX_REQUEST_BYTES else None
        return None

    def _is_ours(self, token: str) -> bool:
        host = self.headers.get("Host")
        return (
            host in self.server.hosts
            and self.headers.get("Origin") in (None, f"http://{host}")
            and secrets.compare_digest(token.encode(), self.server.token.encode())
        )

    def _send(self, status: HTTPStatus, text: str, media_type: str) -> None:
        content = text.encode(errors="replace")
        described = {"Content-Type": f"{media_type}; charset=utf-8", "Content-Length": len(content)}
        with suppress(ConnectionError):  # The tab was closed.
            self.send_response(status)
            for name, value in (_HEADERS | described).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep requests, and so the token, out of the terminal."""
