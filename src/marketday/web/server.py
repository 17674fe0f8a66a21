"""Runs the dashboard's HTTP server."""

import errno
import ipaddress
import os
import socket

import uvicorn

from marketday.errors import MarketdayError, UsageError
from marketday.option_names import option
from marketday.web.app import ROUTE_NAMES, create_app
from marketday.web.password import read_password
from marketday.web.queries import base_months
from marketday.web.root_path import parse_root_path
from marketday.workspace import Workspace


class Dashboard:
    """Binds its port when it is created, so that a port conflict is reported early."""

    def __init__(
        self,
        workspace: Workspace,
        host: str = "127.0.0.1",
        port: int = 0,
        *,
        real: str | None = None,
        root_path: str = "",
    ) -> None:
        """With `real`, prices are in that month's money unless a request says otherwise.

        With `root_path`, every link starts with that path. If `MARKETDAY_PASSWORD` is set, every
        request needs that password.
        """
        root_path, password = parse_root_path(root_path, ROUTE_NAMES), read_password()
        self.has_password = password is not None
        if real is not None:
            _check_base_month(workspace, real)
        self._socket = _listen(host, port)
        bound, port = self._socket.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        self.is_private = address.is_loopback
        """Whether only this machine can reach it."""
        name = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        self.url = f"http://{name}:{port}{root_path}"
        allowed = workspace.allowed_hosts
        hosts = [host.lower(), *allowed] if self.is_private or allowed else ["*"]
        config = uvicorn.Config(
            create_app(workspace, hosts=hosts, password=password, root_path=root_path, real=real),
            ws="none",
            log_config=None,  # the command line configures logging
            log_level="warning",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until `stop` is called or the process gets a termination signal."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _check_base_month(workspace: Workspace, real: str) -> None:
    if real not in (months := base_months(workspace.analyze.price_indices())):
        advice = (
            f"Its months run from {months[-1]} to {months[0]}."
            if months
            else "Import one with `marketday import FILE --kind cpi`."
        )
        raise UsageError(f'{option("real")}: the store has no price index for "{real}". {advice}')


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # TypeError: a name that IDNA cannot encode
        raise MarketdayError(
            _listen_error_message(host, port, getattr(error, "errno", None))
        ) from None
    # Connections inherit this option. Without it, a small response waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _listen_error_message(host: str, port: int, code: int | None) -> str:
    if code == errno.EADDRINUSE:
        return (
            f"Port {port} of {host} is in use, perhaps by another `marketday serve`. "
            "Stop that program, or choose another --port (0 picks a free one)."
        )
    if code == errno.EACCES:
        return f"No permission to listen on port {port}. Choose another --port, above 1023."
    reason = f" ({os.strerror(code)})" if code and code > 0 else ""
    return (
        f'Cannot listen on "{host}"{reason}. --host must be an address of this machine: '
        "127.0.0.1 for local use, or 0.0.0.0 to allow other machines."
    )
