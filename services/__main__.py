"""Run a service until Ctrl-C, and print the lines that point another shell at it."""

import argparse
import shlex
import signal
import sys
import threading
from contextlib import ExitStack, suppress

from services import Unavailable, hdfs_cluster, postgres_server, s3_server
from services.opensearch import opensearch_server


def serve(name: str) -> None:
    with ExitStack() as running:
        if name == "hdfs":
            cluster = running.enter_context(hdfs_cluster())
            print(f"export MARKETDAY_STORE={cluster.url}/marketday")
            print(f'dfs() {{ {shlex.join(cluster.shell_command())} "$@"; }}')
        elif name == "opensearch":
            node = running.enter_context(opensearch_server())
            print(f"export MARKETDAY_SEARCH={node.url}/marketday")
        elif name == "postgres":
            database = running.enter_context(postgres_server())
            print(f"export MARKETDAY_SYNC={database.url()} PGPASSWORD={database.password}")
        else:
            server = running.enter_context(s3_server())
            print(f"export MARKETDAY_STORE={server.url}/marketday")
            for variable, value in server.variables.items():
                print(f"export {variable}={value}")
        print("# Ready. Ctrl-C stops it and removes its data.", flush=True)
        threading.Event().wait()


def main() -> None:
    parser = argparse.ArgumentParser("python -m services", description=__doc__)
    parser.add_argument("service", choices=["hdfs", "opensearch", "postgres", "s3"])
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            serve(parser.parse_args().service)
    except Unavailable as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
