"""The `doctor` command."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

from typer import Exit

from marketday.cli import options
from marketday.cli.console import counted, print_json, print_stderr, print_stdout


def doctor(store: options.Store = None, as_json: options.Json = False) -> None:
    """Check the installation, and name the fix for each problem.

    It checks the settings, the sources' definitions and keys, the store, reports, the extras,
    search, the database, notifications, the dashboard's password and fonts. It requests no page and
    sends no message. The exit status is 1 if it finds an error.
    """
    from marketday.doctor import examine

    states = Counter[str]()
    for finding in examine(Path(), store):
        states[finding.state] += 1
        if as_json:
            print_json(asdict(finding))
        else:
            label = f"{finding.state:9}{finding.check:15}"
            print_stdout(label + finding.message.replace("\n", "\n" + " " * len(label)))
    print_stderr(f"{counted(states['error'], 'error')}, {counted(states['warning'], 'warning')}.")
    if states["error"]:
        raise Exit(1)
