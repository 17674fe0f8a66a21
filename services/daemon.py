"""One server process, which can be killed, frozen and started again."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

HOST = "127.0.0.1"
_MAX_SCANNED = 180


class Daemon:
    def __init__(
        self,
        command: Sequence[str],
        log: Path,
        variables: Mapping[str, str] | None = None,
        *,
        forks: bool = False,
    ) -> None:
        """A server that `forks` gets a process group, so that its workers end with it."""
        self._forks = forks
        self._command, self._log, self._variables = command, log, variables
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        """Start it, unless it runs."""
        if not self.running:
            with self._log.open("ab") as log:
                self._process = subprocess.Popen(
                    self._command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd=self._log.parent,
                    env=self._variables,
                    start_new_session=self._forks,
                )

    def kill(self) -> None:
        """End it as a power cut would."""
        if self._process:
            if self._forks:
                with suppress(ProcessLookupError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Meanwhile its port accepts connections, and nothing answers them."""
        assert self._process, "it was never started"
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def last_words(self) -> str:
        lines = self._log.read_text(encoding="utf-8", errors="replace").splitlines()
        return "\n".join([f"--- {self._log}", *lines[-20:]])


def wait_until(ready: Callable[[], bool], daemons: Sequence[Daemon]) -> None:
    """An error quotes the logs, because their folder is about to be removed."""
    deadline = time.monotonic() + _MAX_SCANNED
    while not ready():
        if ended := [daemon.last_words() for daemon in daemons if not daemon.running]:
            raise RuntimeError("\n".join(["A server ended while it was starting.", *ended]))
        if time.monotonic() > deadline:
            logs = [daemon.last_words() for daemon in daemons]
            raise TimeoutError("\n".join([f"Not ready after {_MAX_SCANNED} s.", *logs]))
        time.sleep(0.2)


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:  # all at once, so that no two are the same
        listeners = [held.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def answer(port: int, path: str) -> bytes | None:
    """The body of a page on loopback, or None while it is not served."""
    try:
        with closing(HTTPConnection(HOST, port, timeout=5)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.read() if response.status == 200 else None
    except (OSError, HTTPException):
        return None
