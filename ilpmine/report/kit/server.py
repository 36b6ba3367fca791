"""The loopback server behind the pages that save what is done on them.

Only the page that it served can use it. It listens on 127.0.0.1, and answers only requests that
name that host (against DNS rebinding), come from no other origin, and carry the secret token.
"""

import hashlib
import json
import mimetypes
import os
import re
import secrets
import socketserver
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import parse_qs, urlsplit

from pydantic import BaseModel, ValidationError

from ilpmine.core.errors import InputError
from ilpmine.core.resources import private_folder
from ilpmine.io.store.records import to_json
from ilpmine.io.tables.spelling import spelled, stated_spelling

Action = Callable[[dict[str, Any]], Any]
Request = TypeVar("Request", bound=BaseModel)

MAX_REQUEST_BYTES = 16_384
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = "Open the whole address that ilpmine printed. What is not saved yet is kept until then."


class LocalServer(socketserver.ThreadingTCPServer):
    """Serves `page` at `url`, and answers a JSON POST to `/NAME` with the action of that name.

    Servers of one `scope` keep their address, so that an open page outlives a restart.
    The page can play `files[N]` from `/files/N?token=...`; no other file is ever opened.
    Call `serve_forever()`, or use it in a `with` block to serve in the background.
    """

    daemon_threads = True
    allow_reuse_address = True

    def __init__(
        self,
        page: str,
        actions: Sequence[Action],
        scope: str,
        port: int = 0,
        files: Sequence[Path] = (),
    ) -> None:
        last_port, self.token = _last_address(scope)
        try:
            self._listen(port, last_port)
        except (OSError, OverflowError) as error:
            raise InputError(f"Cannot use port {port} ({error}). Choose another, or 0.") from None
        if port or not last_port:
            _remember_address(scope, self.server_address[1], self.token)
        self.page, self.scope, self.spelling = page, scope, stated_spelling()
        self.actions = {action.__name__: action for action in actions}
        self.files = {f"/files/{number}": path for number, path in enumerate(files)}
        self.hosts = [f"{host}:{self.server_address[1]}" for host in ("127.0.0.1", "localhost")]
        self.url = f"http://{self.hosts[0]}/?token={self.token}"

    def _listen(self, port: int, last_port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port or last_port), _Handler)
        except OSError:
            super().__init__(("127.0.0.1", port), _Handler)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


def parsed(model: type[Request], body: dict[str, Any]) -> Request:
    """Check the body of a request."""
    try:
        return model.model_validate(body)
    except ValidationError as error:
        raise InputError(f"The {error.errors()[0]['loc'][0]} cannot be used.") from None


def scope_of(kind: str, path: Path) -> str:
    """A name for the work on one file or folder, which does not give its path away."""
    return f"{kind}-{hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]}"


def _last_address(scope: str) -> tuple[int, str]:
    with suppress(OSError, ValueError):
        port, token = (private_folder() / scope).read_text(encoding="ascii").split()
        return int(port), token
    return 0, secrets.token_urlsafe(24)


def _remember_address(scope: str, port: int, token: str) -> None:
    with suppress(OSError):
        path = private_folder() / scope
        path.touch(0o600)
        path.write_text(f"{port} {token}", encoding="ascii")


def _is_repeat(scope: str, body: dict[str, Any]) -> bool:
    """Whether a change that the page sends again had reached this server, or one before it."""
    is_sent_again, line = bool(body.get("is_repeat")), f"{body.get('change_id')!a:.40}\n"
    if "change_id" in body:
        with suppress(OSError), (private_folder() / f"{scope}.received").open("a+") as received:
            received.seek(0)
            is_sent_again = is_sent_again and line in received.read()
            received.write(line)
    return is_sent_again


class _Handler(BaseHTTPRequestHandler):
    server: LocalServer
    timeout = 60

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        is_ours = self._is_ours(parse_qs(address.query).get("token", [""])[0])
        if is_ours and address.path == "/":
            self._send(HTTPStatus.OK, self.server.page, "text/html")
        elif is_ours and address.path in self.server.files:
            self._send_file(self.server.files[address.path])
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
            return HTTPStatus.BAD_REQUEST, {"error": "This is not a request of the page."}
        try:
            with spelled(self.server.spelling):  # This thread does not know the user's options.
                return HTTPStatus.OK, action(
                    body | {"is_repeat": _is_repeat(self.server.scope, body)}
                )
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
        with suppress(OSError):  # The tab was closed.
            self._begin(status, f"{media_type}; charset=utf-8", len(content), {})
            self.wfile.write(content)

    def _send_file(self, path: Path) -> None:
        """Send the bytes asked for, which is how a browser seeks in a video."""
        media_type = mimetypes.guess_type(path)[0] or "application/octet-stream"
        with suppress(OSError), path.open("rb") as file:  # Players hang up once they have enough.
            size = path.stat().st_size
            part = _bytes_asked(self.headers.get("Range", ""), size)
            status, headers = HTTPStatus.OK, {"Accept-Ranges": "bytes"}
            if part is not None:
                status = HTTPStatus.PARTIAL_CONTENT if part else HTTPStatus(416)
                headers["Content-Range"] = (
                    f"bytes {f'{part[0]}-{part[-1]}' if part else '*'}/{size}"
                )
            part = range(size) if part is None else part
            self._begin(status, media_type, len(part), headers)
            if part:
                self.connection.sendfile(file, part.start, len(part))

    def _begin(
        self, status: HTTPStatus, media_type: str, length: int, more: dict[str, str]
    ) -> None:
        self.send_response(status)
        described = {"Content-Type": media_type, "Content-Length": str(length)}
        for name, value in (_HEADERS | described | more).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Keep requests, and so the token, out of the terminal."""


def _bytes_asked(header: str, size: int) -> range | None:
    """The one range of a Range header, or None for the whole file."""
    match = re.fullmatch(r"bytes=(\d{1,18})-(\d{0,18})|bytes=-(\d{1,18})", header)
    if not match:
        return None
    first, last, tail = match.groups()
    if tail:
        return range(max(size - int(tail), 0), size)
    return range(int(first), min(int(last) + 1, size) if last else size)
