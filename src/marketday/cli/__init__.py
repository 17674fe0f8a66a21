"""The `marketday` command: a thin layer over `Workspace`.

Only the command that runs is imported. Commands import heavy libraries inside their functions, so
that `marketday --help` is fast.
"""

import atexit
import gc
import os
import sys
from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

from marketday.cli.console import print_stderr
from marketday.cli.options import spelling_for
from marketday.cli.streams import checked_streams
from marketday.cli.verbosity import logging_to_stderr, verbose_option
from marketday.errors import MarketdayError
from marketday.option_names import spelled

_COMMANDS = {
    "demo": "demo:demo",
    "init": "setup:init",
    "doctor": "doctor:doctor",
    "sources": "setup:sources",
    "inspect": "inspect:inspect",
    "crawl": "crawl:crawl",
    "import": "crawl:import_files",
    "reparse": "crawl:reparse",
    "status": "read:status",
    "accept": "overrides:accept",
    "withdraw": "overrides:withdraw",
    "restore": "overrides:restore",
    "remove": "overrides:remove",
    "export": "read:export",
    "query": "read:query",
    "sync": "sync:sync",
    "report": "report:report",
    "events": "events:events",
    "build": "events:build",
    "bulletin": "events:bulletin",
    "update": "events:update",
    "notify": "notify:notify",
    "announce": "events:announce",
    "compact": "maintenance:compact",
    "mend": "maintenance:mend",
    "index": "search:index",
    "search": "search:search",
    "serve": "setup:serve",
    "docs": "search:docs",
    "analyze": "analyze:analyze",
}
"""Each command's module and its function or group, in the order of `--help`."""


class _Commands(Mapping[str, Any]):
    """Makes each command on first use, with `-v` and its own spelling of options in messages."""

    def __init__(self) -> None:
        self._made: dict[str, Any] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)

    def __getitem__(self, name: str) -> Any:
        if name not in self._made:
            target = resolve_name(f"{__name__}.{_COMMANDS[name]}")
            holder = typer.Typer(rich_markup_mode=None)
            if isinstance(target, typer.Typer):
                holder.add_typer(target, name=name)
            else:
                holder.command(name)(target)
            self._made[name] = get_group(holder).commands[name]
            for command in _with_subcommands(self._made[name]):
                command.params.append(verbose_option())
                if command.callback:
                    command.callback = spelled(spelling_for(command))(command.callback)
        return self._made[name]


class _RootCommand(TyperGroup):
    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        self.params.append(verbose_option())
        self.commands = _Commands()  # type: ignore[assignment]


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


def _collect_garbage_rarely() -> None:
    """Imports and crawls make many small objects, and very few cycles."""

    def after_imports(*_: object) -> None:
        gc.callbacks.remove(after_imports)
        gc.set_threshold(20_000)

    gc.set_threshold(250_000)  # a short command ends before the first collection
    gc.callbacks.append(after_imports)
    atexit.register(gc.freeze)  # or Python would search all objects for cycles at exit


def main() -> None:
    _collect_garbage_rarely()
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or it opens every package
    with checked_streams():
        try:
            with logging_to_stderr():
                app(prog_name="marketday")
        except MarketdayError as error:
            print_stderr(str(error))
            sys.exit(error.exit_status)
