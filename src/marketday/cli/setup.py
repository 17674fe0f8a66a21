"""Commands for getting started: `init`, `sources` and `serve`."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

import marketday
from marketday.cli import options
from marketday.cli.console import print_json, print_stderr, print_table
from marketday.errors import MarketdayError, UsageError


def init() -> None:
    """Create a settings file, marketday.toml, in this folder."""
    from marketday.config.settings import FILE, STARTER

    try:
        with Path(FILE).open("x", encoding="utf-8") as file:
            file.write(STARTER)
    except FileExistsError:
        raise UsageError(f"{FILE} already exists. Edit it, or rename it first.") from None
    except OSError as error:
        raise MarketdayError(f"{FILE} cannot be written: {error.strerror}.") from None
    print_stderr(f"Wrote {FILE}. Choose your sources in it, then run `marketday crawl`.")


def sources(as_json: options.Json = False) -> None:
    """List the built-in and configured sources.

    For a built-in source, it also shows what the definition was checked against.
    """
    found = marketday.Workspace().sources()
    if as_json:
        for source in found:
            print_json(asdict(source))
    else:
        rows = ([s.name, s.checked or "your own", s.title] for s in found)
        print_table(["source", "checked against", "site"], rows)


def serve(
    host: Annotated[
        str,
        Option(
            "--host",
            metavar="ADDRESS",
            help="The address to listen on. 0.0.0.0 allows other machines.",
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int,
        Option(
            "--port",
            metavar="N",
            min=0,
            max=65535,
            help="The port to listen on. 0 picks a free one.",
        ),
    ] = 8000,
    store: options.Store = None,
) -> None:
    """Serve a read-only dashboard, a JSON API and metrics."""
    from marketday.web import Dashboard

    workspace = marketday.Workspace(store)
    dashboard = Dashboard(workspace, host, port)
    print_stderr(
        f"The dashboard of {workspace.store} is at {dashboard.url}/ until you press Ctrl+C."
    )
    if not dashboard.is_private:
        print_stderr("There is no password: anyone who can reach this port can read the store.")
    with suppress(KeyboardInterrupt):
        dashboard.run()
