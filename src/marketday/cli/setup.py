"""Commands for getting started: `init`, `sources` and `serve`."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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


def sources(
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[WORDS]",
            help="A country, or else text in a source's name or title.",
            show_default=False,
        ),
    ] = None,
    country: Annotated[
        str | None,
        Option(metavar="CODE|NAME", help="Only the sources of this country, such as BR or Brazil."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List the sources, and the built-in layouts for `import`.

    It shows what each built-in one was checked against. None was checked against its live site.
    """
    from marketday.sources import catalog, info

    layouts = (layout.described(name, "") for name, layout in catalog.built_in_layouts().items())
    listed = [*marketday.Workspace().sources(), *layouts]
    found = info.in_country(listed, country) if country else listed
    found = info.search(found, " ".join(words)) if words else found
    if not found:
        codes = ", ".join(sorted({s.country for s in listed if s.country}))
        print_stderr(
            f"No source matches. These countries have one: {codes}. "
            "For another site, `marketday inspect URL --write FILE.toml` writes a source."
        )
    elif as_json:
        for source in found:
            print_json(asdict(source))
    else:
        print_table(["source", "country", "use with", "checked against", "site"], map(_row, found))


def _row(source: "marketday.SourceInfo") -> list[str]:
    command = "crawl" if source.url and not source.import_only else "import --layout"
    return [source.name, source.country or "", command, source.checked or "your own", source.title]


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
    root_path: Annotated[
        str,
        Option(
            "--root-path",
            metavar="PATH",
            help="Serve under this path of a proxy's site, such as /prices.",
            show_default=False,
        ),
    ] = "",
    real: options.Real = None,
    store: options.Store = None,
) -> None:
    """Serve a read-only dashboard, a JSON API and metrics.

    If MARKETDAY_PASSWORD is set, every request needs that password. The `allowed_hosts` setting
    names the host names that it answers to.
    """
    from marketday.web import Dashboard

    workspace = marketday.Workspace(store)
    dashboard = Dashboard(workspace, host, port, real=real, root_path=root_path)
    print_stderr(
        f"The dashboard of {workspace.store} is at {dashboard.url}/ until you press Ctrl+C."
    )
    is_shared = not dashboard.is_private or root_path.strip("/") or workspace.allowed_hosts
    if dashboard.has_password:
        print_stderr("It needs the password in MARKETDAY_PASSWORD, with any user name.")
        if not dashboard.is_private:
            print_stderr(
                "Warning: HTTP Basic sends the password unencrypted. Put a proxy with HTTPS in "
                "front of this port."
            )
    elif is_shared:
        print_stderr(
            "Warning: there is no password, so anyone who can reach the dashboard can read the "
            "whole store. Set MARKETDAY_PASSWORD to require one."
        )
    with suppress(KeyboardInterrupt):
        dashboard.run()
