"""The dashboard on a port."""

import errno
import ipaddress
import os
import socket

import uvicorn

from marketday.errors import MarketdayError
from marketday.web.app import create_app
from marketday.workspace import Workspace


class Dashboard:
    """Holds its port from the start, so that a failure to get it is told before anything else."""

    def __init__(self, workspace: Workspace, host: str = "127.0.0.1", port: int = 0) -> None:
        self._socket = _listen(host, port)
        bound, port = self._socket.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        self.is_private = address.is_loopback
        """Whether only this machine can reach it."""
        name = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        self.url = f"http://{name}:{port}"
        config = uvicorn.Config(
            create_app(workspace, only_host=host if self.is_private else None),
            log_level="warning",
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until `stop`, or a signal to end."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # TypeError: a name that IDNA cannot encode
        raise MarketdayError(_why_not(host, port, getattr(error, "errno", None))) from None
    # Connections inherit this. Without it, a small response waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _why_not(host: str, port: int, code: int | None) -> str:
    if code == errno.EADDRINUSE:
        return (
            f"Port {port} of {host} is taken, perhaps by another `marketday serve`. "
            "End that program, or give another --port; 0 takes any free one."
        )
    if code == errno.EACCES:
        return f"You may not listen on port {port}. Give another --port, above 1023."
    reason = f" ({os.strerror(code)})" if code and code > 0 else ""
    return (
        f'Cannot listen on "{host}"{reason}. --host takes an address of this machine: '
        "127.0.0.1 for yourself, or 0.0.0.0 for everyone who can reach it."
    )
