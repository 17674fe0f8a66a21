"""PostgreSQL, from Debian's package or from the PATH, with a superuser that has a password."""

import os
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from services.conda import Unavailable
from services.daemon import HOST, free_ports

USER = "marketday"


@dataclass(frozen=True)
class PostgresServer:
    port: int
    password: str
    programs: Path
    """The folder of `psql` and `pg_dump`."""

    def url(self, database: str = "postgres", user: str = USER) -> str:
        return f"postgresql://{user}@{HOST}:{self.port}/{database}"


@contextmanager
def postgres_server(*, durable: bool = False) -> Iterator[PostgresServer]:
    """A temporary server. Only a `durable` one waits for the disk, as a real one does."""
    (port,) = free_ports(1)
    server = PostgresServer(port, secrets.token_hex(16), _programs())
    owner = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with TemporaryDirectory(prefix="postgres-") as folder:

        def run(program: str, *arguments: str) -> None:
            command = [server.programs / program, "--pgdata=data", *arguments]
            done = subprocess.run(command, user=owner, cwd=folder, capture_output=True, text=True)
            if done.returncode:
                log = "".join(path.read_text() for path in Path(folder).glob("log"))
                raise RuntimeError(f"{program} failed:\n{done.stderr}{log}")

        (password := Path(folder, "password")).write_text(server.password)
        if owner:
            shutil.chown(folder, owner)
            shutil.chown(password, owner)
        login = (f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256")
        run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        options = f"-h {HOST} -p {port} -k '' -c fsync={durable}"
        run("pg_ctl", "start", "--log=log", f"--options={options}")
        try:
            yield server
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def _programs() -> Path:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := debian[-1] if debian else shutil.which("initdb")):
        raise Unavailable("PostgreSQL is not installed. On Debian: apt-get install postgresql")
    return Path(initdb).resolve().parent
