"""The words in the plots and files of the analyses."""

from pathlib import Path

from marketday.localized import MessageTable

words = MessageTable(Path(__file__).with_suffix(".toml"))
