"""The counts of a run's pages."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(slots=True)
class RunStats:
    """What is counted and noticed while pages are read. It decides nothing about a day."""

    pages: int = 0
    pages_expected: int | None = None
    reads_whole_list: bool = False
    """The run reads all of one list, so that list's total gives `pages_expected`."""
    recovered: Counter[str] = field(default_factory=Counter)
    """The faults that a retry fixed, by `PageError.label`."""
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def add(self, other: "RunStats") -> None:
        """Add what an executor counted."""
        self.pages += other.pages
        self.recovered += other.recovered
        for text in other.notes:
            self.note(text)
