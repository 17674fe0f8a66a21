"""An HTTP server on loopback that can also violate the protocol, as real servers do."""

import json
import socket
import struct
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Request:
    """A received request. `params` merges the query and the body. Price lists set `page`."""

    method: str
    path: str
    params: Mapping[str, str]
    headers: Message
    body: bytes
    page: int | None = None
    at: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class Response:
    """A response to send. "unframed" omits Content-Length; "reset" and "stall" send nothing."""

    body: bytes = b""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    content_type: str = "text/html; charset=utf-8"
    delivery: Literal["whole", "unframed", "reset", "stall"] = "whole"


Handler = Callable[[Request], Response]


class Server(ThreadingTCPServer):
    """Serves `handler` from a thread, on a free port, until it is stopped."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, handler: Handler) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.handler = handler
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._clients: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, args=(None,), daemon=True).start()

    def stop(self) -> None:
        # The loop sees the shutdown request only when a new connection wakes it.
        (stopping := threading.Thread(target=self.shutdown)).start()
        while stopping.is_alive():
            with suppress(OSError):
                socket.create_connection(self.socket.getsockname(), timeout=1).close()
            stopping.join(0.01)
        self.server_close()
        for client in self._clients.copy():
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def process_request(self, request: Any, client_address: Any) -> None:
        self._clients.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._clients.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        params = _parse_form(url.query) | _parse_body(body, self.headers.get_content_type())
        response = self.server.handler(Request(self.command, url.path, params, self.headers, body))
        match response.delivery:
            case "reset":
                self._reset()
            case "stall":
                self._stall()
            case _:
                self._send(response)

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, format: str, *args: Any) -> None:
        """Print nothing. `PracticeMarket.requests` is the log."""

    def _send(self, response: Response) -> None:
        headers = {"Content-Type": response.content_type}
        if response.delivery == "whole":
            headers["Content-Length"] = str(len(response.body))
        else:
            headers["Connection"] = "close"
        self.send_response_only(response.status)
        for name, value in {**headers, **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body)

    def _reset(self) -> None:
        # Closing with a linger time of zero sends RST. It must come before the server's own
        # orderly shutdown, and takes effect only once the reader has released the socket.
        linger = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        self.rfile.close()
        self.connection.close()
        self.close_connection = True

    def _stall(self) -> None:
        self.rfile.read()  # returns when either side closes the connection
        self.close_connection = True


def _parse_form(text: str) -> dict[str, str]:
    return dict(parse_qsl(text, keep_blank_values=True))


def _parse_body(body: bytes, content_type: str) -> dict[str, str]:
    if content_type != "application/json":
        return _parse_form(body.decode(errors="replace"))
    with suppress(ValueError):
        if isinstance(fields := json.loads(body), dict):
            return {name: "" if value is None else str(value) for name, value in fields.items()}
    return {}
