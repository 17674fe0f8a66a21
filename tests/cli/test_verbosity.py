import io
import logging
import re
import sys

import pytest

from marketday import Progress, Workspace
from marketday.cli.run_reports import progress_bars
from marketday.cli.verbosity import logging_to_stderr
from tests.support.command_tree import COMMANDS

log = logging.getLogger("marketday.example")
WAITING = Progress("mine", 0, None, 0, True)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def logged(run, monkeypatch):
    """Runs a command whose work logs one line at each level, and returns those lines."""

    def log_each_level(*_, **__):
        for logger in (log, logging.getLogger("another_library")):
            logger.debug("detail")
            logger.info("step \x1b[2J")
        log.warning("waiting")
        return []

    monkeypatch.setattr(Workspace, "events", log_each_level)
    monkeypatch.setattr("marketday.search.Library.check", log_each_level)
    return lambda command: run(*command.split()).err.splitlines()


def without_time(lines):
    return [re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} (.*)", line)[1] for line in lines]


@pytest.mark.parametrize(
    ("command", "count"),
    [
        ("-v events", 2),
        ("events --verbose", 2),
        ("docs -v check", 2),
        ("docs check -v", 2),
        ("-vv events", 3),
        ("-v events -v", 3),
        ("-v docs check -vvv", 3),
    ],
)
def test_each_v_adds_a_level_of_marketdays_own_log(logged, command, count):
    lines = [
        "DEBUG [MainThread] marketday.example: detail",
        "INFO [MainThread] marketday.example: step \ufffd[2J",
        "WARNING [MainThread] marketday.example: waiting",
    ]
    assert without_time(logged(command)) == lines[-count:]


def test_without_v_only_a_warnings_message_is_shown_even_after_a_verbose_run(logged):
    logged("events -vv")
    assert logged("events") == ["waiting"]
    logger = logging.getLogger("marketday")
    assert (logger.handlers, logger.level, logger.propagate) == ([], logging.NOTSET, True)


def test_a_handler_on_the_root_logger_does_not_repeat_lines(logged, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler()])
    assert logged("events") == ["waiting"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_takes_v(run, name):
    assert "-v, --verbose" in run(*name.split(), "-v", "--help").out


def test_on_a_terminal_the_bar_is_erased_before_a_log_line(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with logging_to_stderr(), progress_bars() as progress:
        progress([WAITING])
        log.warning("a [bold]line")
    assert "\r\x1b[2Ka [bold]line\n" in terminal.getvalue()
    assert "waiting for another process" in terminal.getvalue()


def test_many_sources_share_the_last_bar(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with progress_bars() as progress:
        progress([Progress(f"s{n}", 2, None, 1, False) for n in range(1000)])
    assert "980 more" in terminal.getvalue() and "1,960 pages, 980 days" in terminal.getvalue()
    assert "s20" not in terminal.getvalue()


def test_without_a_terminal_progress_does_not_repeat_the_lock_warning(capfd):
    with progress_bars() as progress:
        progress([WAITING])
    assert capfd.readouterr().err.strip() == ""
