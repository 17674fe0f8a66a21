"""MinIO, an S3-compatible server, with one empty bucket."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from services import conda
from services.daemon import HOST, Daemon, answer, free_ports, wait_until

BUCKET = "markets"


@dataclass(frozen=True)
class S3Server:
    """A client needs all of `variables`, or it will look for Amazon's servers instead."""

    url: str
    variables: dict[str, str]
    daemon: Daemon


@contextmanager
def s3_server() -> Iterator[S3Server]:
    """A temporary server."""
    minio = conda.installed("minio-server", "2025.01.20.14.49.07") / "bin" / "minio"
    (port,) = free_ports(1)
    user, password = "marketday", secrets.token_hex(16)
    with TemporaryDirectory(prefix="s3-") as folder:
        Path(folder, "data", BUCKET).mkdir(parents=True)
        daemon = Daemon(
            [str(minio), "server", "--address", f"{HOST}:{port}", f"{folder}/data"],
            Path(folder, "log"),
            {
                "HOME": folder,
                "MINIO_ROOT_USER": user,
                "MINIO_ROOT_PASSWORD": password,
                "MINIO_BROWSER": "off",
                "MINIO_UPDATE": "off",
                "MINIO_CALLHOME_ENABLE": "off",
            },
        )
        variables = {
            "AWS_ENDPOINT_URL": f"http://{HOST}:{port}",
            "AWS_ACCESS_KEY_ID": user,
            "AWS_SECRET_ACCESS_KEY": password,
            "AWS_REGION": "us-east-1",
        }
        try:
            daemon.start()
            wait_until(lambda: answer(port, "/minio/health/cluster") is not None, [daemon])
            yield S3Server(f"s3://{BUCKET}", variables, daemon)
        finally:
            daemon.kill()
