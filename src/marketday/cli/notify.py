"""The command `notify`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Exit, Option

import marketday
from marketday.cli import options
from marketday.cli.console import counted, print_json, print_stderr, print_stdout
from marketday.errors import UsageError


def notify(
    channels: Annotated[
        list[str] | None, Argument(metavar="[CHANNEL]...", help="Only these channels.")
    ] = None,
    test: Annotated[bool, Option("--test", help="Send a test message, and nothing else.")] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Send the alarms, price alerts and reports that are due.

    Exits with 1 if a message is not delivered, or a price alert lacks prices.
    """
    problems: list[str] = []
    deliveries = marketday.Workspace(store).notify(*channels or (), test=test, note=problems.append)
    if not deliveries:
        raise UsageError(
            "There is no channel. Add a [notify.NAME] to marketday.toml, or set MARKETDAY_WEBHOOK."
        )
    for delivery in deliveries:
        if as_json:
            print_json(asdict(delivery))
        elif delivery.sent or not delivery.error:
            sent = counted(delivery.sent, "test message" if test else "message")
            outcome = f"{sent} delivered" if delivery.sent else "nothing is due"
            print_stdout(f"{delivery.channel} ({delivery.kind}): {outcome}.")
    errors = [delivery.error for delivery in deliveries if delivery.error]
    for line in problems + errors:
        print_stderr(line)
    if problems or errors:
        raise Exit(2 if any(delivery.is_misconfigured for delivery in deliveries) else 1)
