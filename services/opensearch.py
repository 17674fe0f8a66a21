"""One OpenSearch node, without TLS or logins."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from services import conda
from services.daemon import HOST, Daemon, answer, free_ports, wait_until

VERSION = "3.5.0"

_PARTS = ("agent", "lib", "modules/transport-netty4")
"""The other modules would only slow the start."""
_NOBODY = 65534
_AS_NOBODY = (
    f"import os, sys; os.setgroups([]); os.setgid({_NOBODY}); os.setuid({_NOBODY}); "
    "os.execv(sys.argv[1], sys.argv[1:])"
)
_LOGGING = """\
appender.console.type = Console
appender.console.name = console
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
"""


@dataclass(frozen=True)
class OpenSearchServer:
    url: str
    daemon: Daemon


@contextmanager
def opensearch_server() -> Iterator[OpenSearchServer]:
    """A temporary node."""
    (port,) = free_ports(1)
    with TemporaryDirectory(prefix="opensearch-") as folder:
        home = Path(folder)
        _furnish(home, port)
        daemon = Daemon(_command(home), home / "log", {"LC_ALL": "C.UTF-8"})
        health = "/_cluster/health?wait_for_status=green&timeout=1s"
        try:
            daemon.start()
            wait_until(lambda: answer(port, health) is not None, [daemon])
            yield OpenSearchServer(f"http://{HOST}:{port}", daemon)
        finally:
            daemon.kill()


def _furnish(home: Path, port: int) -> None:
    package = conda.installed("opensearch", VERSION, dependencies=False)
    for part in _PARTS:
        _mirror(package / "libexec" / "opensearch" / part, home / part)
    for name in ("config", "data", "logs", "plugins", "tmp"):
        (home / name).mkdir()
    settings = {
        "discovery.type": "single-node",
        "network.host": HOST,
        "http.port": port,
        "transport.port": 0,
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    lines = "".join(f"{name}: {value}\n" for name, value in settings.items())
    (home / "config" / "opensearch.yml").write_text(lines, encoding="utf-8")
    (home / "config" / "log4j2.properties").write_text(_LOGGING, encoding="utf-8")


def _command(home: Path) -> list[str]:
    jdk, prefix = conda.installed("openjdk", "21"), []
    if os.geteuid() == 0:
        # OpenSearch refuses to run as root, and no other user can enter root's cache.
        for path in (home, *home.iterdir(), *(home / "config").iterdir()):
            os.chown(path, _NOBODY, _NOBODY)
        jdk, prefix = _mirror(jdk, home / "jdk"), [sys.executable, "-c", _AS_NOBODY]
    return [
        *prefix,
        str(jdk / "lib" / "jvm" / "bin" / "java"),
        *("-Xms512m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
        *("-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true", "-Dlog4j2.disable.jmx=true"),
        f"-javaagent:{home}/agent/opensearch-agent.jar",
        f"-Djava.io.tmpdir={home}/tmp",
        f"-Dopensearch.path.home={home}",
        f"-Dopensearch.path.conf={home}/config",
        *("-Dopensearch.distribution.type=tar", "-Dopensearch.bundled_jdk=false"),
        *("-classpath", f"{home}/lib/*", "org.opensearch.bootstrap.OpenSearch"),
    ]


def _mirror(original: Path, mirror: Path) -> Path:
    def link_or_copy(source: str, target: str) -> None:
        try:
            os.link(source, target)
        except OSError:  # another file system
            shutil.copy2(source, target)

    return shutil.copytree(original, mirror, symlinks=True, copy_function=link_or_copy)
