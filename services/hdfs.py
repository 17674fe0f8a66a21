"""A NameNode and three DataNodes, each a process of its own."""

import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from services import hadoop
from services.daemon import HOST, Daemon, answer, free_ports, wait_until

DATANODES = 3

_NAMENODE = "hdfs.server.namenode.NameNode"
_DATANODE = "hdfs.server.datanode.DataNode"
_SETTINGS = {
    "dfs.webhdfs.enabled": "false",
    "dfs.datanode.hostname": HOST,
    # A silent DataNode counts as dead after 20 seconds, not ten minutes.
    "dfs.heartbeat.interval": 1,
    "dfs.namenode.heartbeat.recheck-interval": 5000,
    # Otherwise a dead DataNode is offered for ever to the clients on its own host.
    "dfs.namenode.avoid.write.stale.datanode": "true",
    "dfs.namenode.stale.datanode.interval": 10_000,
    # A NameNode that comes back is found, and takes writes, at once.
    "dfs.namenode.safemode.extension": 0,
    # With as many replicas as nodes, skipping a busy node would lose a replica.
    "dfs.namenode.replication.considerLoad": "false",
}


class HdfsCluster:
    def __init__(self, folder: Path) -> None:
        port, self._web_port, *data_ports = free_ports(2 + DATANODES)
        self.address = f"{HOST}:{port}"
        self.url = f"hdfs://{self.address}"
        self._folder = folder
        self._client = hadoop.configure(folder / "client", {"fs.defaultFS": self.url}, {})
        web = {"dfs.namenode.http-address": f"{HOST}:{self._web_port}"}
        self.namenode = self._node("namenode", _NAMENODE, web)
        self.datanodes = [
            self._node(f"datanode-{number}", _DATANODE, _datanode_addresses(data_port))
            for number, data_port in enumerate(data_ports, 1)
        ]
        self._nodes = [self.namenode, *self.datanodes]

    def start(self) -> None:
        """Start each node that is not running, and wait until files can be written."""
        namenode = self._folder / "namenode"
        if not (namenode / "dfs").exists():
            _run(hadoop.command(namenode / "conf", _NAMENODE, "-format", "-nonInteractive"))
        for node in self._nodes:
            node.start()
        wait_until(self._ready, self._nodes)

    def stop(self) -> None:
        for node in self._nodes:
            node.kill()

    def shell(self, *arguments: str) -> str:
        """Run Hadoop's own `hdfs dfs`, and return what it prints."""
        return _run(self.shell_command(*arguments))

    def shell_command(self, *arguments: str) -> list[str]:
        return hadoop.command(self._client, "fs.FsShell", *arguments)

    def _node(self, name: str, program: str, own: Mapping[str, object]) -> Daemon:
        home = self._folder / name
        core = {"fs.defaultFS": self.url, "hadoop.tmp.dir": home}
        configuration = hadoop.configure(home / "conf", core, {**_SETTINGS, **own})
        return Daemon(hadoop.command(configuration, program), home / "log")

    def _ready(self) -> bool:
        page = answer(self._web_port, "/jmx?qry=Hadoop:service=NameNode,name=NameNodeInfo")
        try:
            (state,) = json.loads(page or "{}")["beans"]
        except (KeyError, ValueError):
            return False
        # A node that was killed a moment ago is still listed as live.
        heard = [n for n in json.loads(state["LiveNodes"]).values() if n["lastContact"] <= 1]
        return len(heard) == DATANODES and not state["Safemode"]


@contextmanager
def hdfs_cluster() -> Iterator[HdfsCluster]:
    """An empty, temporary cluster."""
    with TemporaryDirectory(prefix="hdfs-") as folder:
        cluster = HdfsCluster(Path(folder))
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()


def _datanode_addresses(port: int) -> dict[str, str]:
    return {
        "dfs.datanode.address": f"{HOST}:{port}",  # fixed, so that a restart is the same node
        "dfs.datanode.ipc.address": f"{HOST}:0",
        "dfs.datanode.http.address": f"{HOST}:0",
    }


def _run(command: Sequence[str]) -> str:
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180)
    if done.returncode:
        raise RuntimeError(f"Hadoop ended with status {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout
