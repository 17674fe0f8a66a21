"""Everything that can happen to a store, for testing the copies that follow it."""

import shutil
from datetime import date, timedelta
from pathlib import Path

from marketday import Workspace
from marketday.store import Store
from marketday.store.renaming import rename


def day(number):
    return date(2024, 3, 1) + timedelta(number - 1)


class ChangingStore:
    def __init__(self, folder="store"):
        self.folder, self._backup = Path(folder), Path(f"{folder}-backup")

    @property
    def workspace(self):
        return Workspace(self.folder)

    def publish(self, source, prices):
        """`prices` has the prices of each day, by the day's number."""
        lines = [
            f"{day(number)},North,leek {place},kg,{price}"
            for number, own in prices.items()
            for place, price in enumerate(own)
        ]
        Path("new.csv").write_text("\n".join(["date,market,product,unit,price", *lines]))
        self.workspace.import_files("new.csv", source=source, currency="EUR", replace=True)
        return self

    def back_up(self):
        shutil.rmtree(self._backup, ignore_errors=True)
        shutil.copytree(self.folder, self._backup)

    def restore_backup(self):
        shutil.rmtree(self.folder)
        shutil.copytree(self._backup, self.folder)

    def rename(self, old, new):
        rename(Store(str(self.folder)), old, new)

    def rebuild(self, *sources):
        """A new store from the archive, with some of its sources or all."""
        old = self.folder.rename("old")
        shutil.copytree(old / "archive", self.folder / "archive")
        shutil.rmtree(old)
        for source in sources or Store(str(self.folder)).archived_sources():
            self.workspace.reparse(source)

    def change_at_random(self, rng):
        """It needs a backup. Days 1 and 2 stay as they are."""
        snapshot = Store(str(self.folder)).snapshot()
        source = rng.choice(snapshot.sources())
        days = [published for published in snapshot.ledger(source).days if published > day(2)]
        match rng.choice(["publish"] * 3 + ["withdraw", "rename", "back up", "restore", "compact"]):
            case "withdraw" if days:
                self.workspace.withdraw(source, rng.choice(days))
            case "rename":
                self.rename(source, f"name-{rng.randrange(10**9)}")
            case "back up":
                self.back_up()
            case "restore":
                self.restore_backup()
            case "compact":
                self.workspace.compact(keep=0)
            case _:
                numbers = rng.sample(range(3, 7), rng.randint(1, 3))
                self.publish(source, {n: rng.choices([1, 2], k=rng.randint(1, 3)) for n in numbers})
