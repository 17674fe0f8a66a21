"""Every command of the command line, found by reflection."""

from typer.main import get_command

from marketday.cli import app


def walk(command, words=()):
    yield " ".join(words), command
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from walk(subcommand, (*words, name))


COMMANDS = dict(walk(get_command(app)))
"""By the words that follow `marketday`, such as "analyze movers". The root is ""."""
