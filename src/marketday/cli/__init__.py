"""The `marketday` command: a thin layer over `Workspace`.

Commands import heavy libraries inside their functions, so that `marketday --help` is fast.
"""

import atexit
import gc
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from marketday.cli import (
    analyze,
    crawl,
    demo,
    doctor,
    events,
    inspect,
    maintenance,
    notify,
    overrides,
    read,
    report,
    search,
    setup,
    sync,
)
from marketday.cli.console import print_stderr
from marketday.cli.options import spelling_for
from marketday.cli.streams import checked_streams
from marketday.cli.verbosity import logging_to_stderr, verbose_option
from marketday.errors import MarketdayError
from marketday.option_names import spelled


class _RootCommand(TyperGroup):
    """Gives every command and subcommand `-v`, and its own spelling of options in messages."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        verbose = verbose_option()
        for command in _with_subcommands(self):
            command.params.append(verbose)
            if command.callback:
                command.callback = spelled(spelling_for(command))(command.callback)


def _with_subcommands(command: Any) -> Iterator[Any]:
    yield command
    if isinstance(command, TyperGroup):
        for subcommand in command.commands.values():
            yield from _with_subcommands(subcommand)


app = typer.Typer(
    cls=_RootCommand,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for function in (
    demo.demo,
    setup.init,
    doctor.doctor,
    setup.sources,
    inspect.inspect,
    crawl.crawl,
    crawl.import_files,
    crawl.reparse,
    read.status,
    overrides.accept,
    overrides.withdraw,
    overrides.restore,
    overrides.remove,
    read.export,
    read.query,
    sync.sync,
    report.report,
    events.events,
    events.build,
    events.bulletin,
    events.update,
    notify.notify,
    events.announce,
    maintenance.compact,
    maintenance.mend,
    search.index,
    search.search,
    setup.serve,
):
    app.command(function.__name__.removesuffix("_files"))(function)
app.add_typer(search.docs, name="docs")
app.add_typer(analyze.analyze, name="analyze")


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        print(f"marketday {version('marketday')}")
        raise typer.Exit


@app.callback()
def _global_options(
    context: typer.Context,
    store: Annotated[str | None, typer.Option(hidden=True)] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Crawl wholesale farm prices, prove that every row arrived, and store them in open formats.

    To try it without a network, run `marketday demo`. For help with one command, run
    `marketday COMMAND --help`.

    Exit status: 0 done and complete, 1 failed, 2 wrong usage, 3 incomplete.
    """
    # Only if it was given: a None here can replace a command's own default, such as the demo's.
    if store is not None:
        context.default_map = _store_defaults(context.command, store)


def _store_defaults(command: Any, store: str) -> dict[str, Any]:
    """A `default_map` that passes a `--store` before the command on to the command."""
    if isinstance(command, TyperGroup):
        return {name: _store_defaults(sub, store) for name, sub in command.commands.items()}
    return {"store": store}


def main() -> None:
    gc.set_threshold(20_000)  # a crawl makes many small objects, and very few cycles
    atexit.register(gc.freeze)  # or Python would search all of them for cycles at exit
    with checked_streams():
        try:
            with logging_to_stderr():
                app(prog_name="marketday")
        except MarketdayError as error:
            print_stderr(str(error))
            sys.exit(error.exit_status)
