"""The `marketday` command: a thin way into `Workspace`. Heavy imports happen on use."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from marketday.cli import analyze, crawl, demo, events, inspect, maintenance, read, search, setup
from marketday.cli.console import print_stderr
from marketday.cli.options import as_flag
from marketday.errors import MarketdayError
from marketday.option_names import spelled

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    setup.init,
    setup.sources,
    inspect.inspect,
    crawl.crawl,
    crawl.import_files,
    crawl.reparse,
    read.status,
    maintenance.accept,
    maintenance.withdraw,
    maintenance.restore,
    read.export,
    read.query,
    events.events,
    events.build,
    events.bulletin,
    events.update,
    events.announce,
    maintenance.compact,
    maintenance.mend,
    search.index,
    search.search,
    setup.serve,
):
    app.command(command.__name__.removesuffix("_files"))(command)
app.add_typer(search.docs, name="docs")
app.add_typer(analyze.analyze, name="analyze")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"marketday {version('marketday')}")
        raise typer.Exit


@app.callback()
def _marketday(
    context: typer.Context,
    store: Annotated[str | None, typer.Option(hidden=True)] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Crawl wholesale farm prices, prove that every row arrived, and keep them in open formats.

    Exit status: 0 done and complete, 1 failed, 2 wrong usage, 3 incomplete.
    """
    given = {"store": store}
    of_groups = {command.name: given for command in analyze.analyze.registered_commands}
    context.default_map = {context.invoked_subcommand or "": given | of_groups}


def main() -> None:
    gc.set_threshold(20_000)  # a crawl makes many small objects, and hardly any cycles
    atexit.register(gc.freeze)  # or Python would search all of them for cycles as it ends
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would not take Chinese
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with spelled(as_flag):
            app(prog_name="marketday")
    except MarketdayError as error:
        print_stderr(str(error))
        sys.exit(error.exit_status)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
