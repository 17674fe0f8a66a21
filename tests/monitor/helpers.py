"""Sets up a marketday.toml whose sources are practice markets."""

from datetime import date
from pathlib import Path

from marketday import Workspace
from tests.support.harness import HTML

FRIDAY = date(2025, 6, 27)
WEEKDAYS = 'calendar = { weekdays = ["mon", "tue", "wed", "thu", "fri"], holidays = ["06-30"] }\n'


def configure(more="", **definitions):
    for name, text in definitions.items():
        Path(f"{name}.toml").write_text(text, encoding="utf-8")
    sources = [f"{name}.toml" for name in definitions]
    Path("marketday.toml").write_text(f"sources = {sources}\nrate = 0\nretries = 0\n{more}")
    return Workspace()


def definition_for(site, definition=HTML):
    return definition.replace("http://127.0.0.1", site.url)
