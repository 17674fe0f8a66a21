"""The `-v` option, and the handler that writes marketday's log to standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Any

from typer import Context, Option, Typer
from typer.main import get_command

from marketday.cli.console import without_control_characters

# Never the root logger: other libraries log headers and addresses, which can hold secrets.
_LOGGER = logging.getLogger("marketday")
_LEVELS = (logging.WARNING, logging.INFO, logging.DEBUG)
_COUNT_KEY = "marketday.verbosity"
_BRIEF = logging.Formatter("%(message)s")
_DETAILED = logging.Formatter(
    "%(asctime)s.%(msecs)03d %(levelname)s [%(threadName)s] %(name)s: %(message)s",
    "%Y-%m-%d %H:%M:%S",
)


class _StderrHandler(logging.Handler):
    """Looks up `sys.stderr` for each record, which `logging.StreamHandler` does not.

    While progress bars are shown, rich replaces that stream with one that prints above them.
    """

    def emit(self, record: logging.LogRecord) -> None:
        formatter = _DETAILED if _LOGGER.isEnabledFor(logging.INFO) else _BRIEF
        try:
            sys.stderr.write(without_control_characters(formatter.format(record)) + "\n")
        except Exception:  # as in the standard handlers: logging must not stop the command
            self.handleError(record)


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    """Show warnings, or more once `-v` is parsed. The logger is restored afterwards."""
    handler, level, propagate = _StderrHandler(), _LOGGER.level, _LOGGER.propagate
    _LOGGER.addHandler(handler)
    _LOGGER.setLevel(_LEVELS[0])
    _LOGGER.propagate = False  # a handler on the root logger would print each line again
    try:
        yield
    finally:
        _LOGGER.removeHandler(handler)
        _LOGGER.setLevel(level)
        _LOGGER.propagate = propagate


@cache
def verbose_option() -> Any:
    """A `-v` option to add to any command. Its value is not passed to the command's function."""
    # Typer's only public way to make an option is to read it from a function's signature.
    holder = Typer(add_completion=False)

    @holder.command()
    def with_verbose(
        verbose: Annotated[
            int,
            Option(
                "-v",
                "--verbose",
                count=True,
                callback=_increase_verbosity,
                expose_value=False,
                show_default=False,
                help="Log each step to standard error. -vv adds detail.",
            ),
        ] = 0,
    ) -> None: ...

    (option,) = get_command(holder).params
    return option


def _increase_verbosity(context: Context, count: int) -> None:
    """A command shares `meta` with its parents, so `-v crawl -v` is the same as `crawl -vv`."""
    total = context.meta[_COUNT_KEY] = context.meta.get(_COUNT_KEY, 0) + count
    _LOGGER.setLevel(_LEVELS[min(total, len(_LEVELS) - 1)])
