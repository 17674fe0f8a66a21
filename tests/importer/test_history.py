"""Random sequences of commands, checked against a model that keeps each market day in lists."""

import random
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from pathlib import Path

import pytest

from marketday import MarketdayError, Workspace
from marketday.store import Store

DAYS, MARKETS = (1, 2, 3), "MN"
PLACES = [(day, market) for day in DAYS for market in MARKETS]


@dataclass(eq=False)
class Reading:
    name: str
    rows: dict
    """For each place, a Counter of (product, price)."""
    is_added: bool
    """It was first imported without `replace`."""
    is_corrected: bool = False
    is_withdrawn: bool = False

    @property
    def is_valid(self):
        return not self.is_corrected and not self.is_withdrawn

    @property
    def days(self):
        return {day for day, _ in self.rows}


@dataclass
class Day:
    commands: list = field(default_factory=list)
    left_out: set = field(default_factory=set)
    """Readings, each with the number of its command."""
    is_hidden: bool = False

    def selected(self):
        for number, (readings, *rest) in enumerate(self.commands):
            yield [r for r in readings if (number, r) not in self.left_out], *rest

    def uses(self, reading):
        return any(reading in readings for readings, *_ in self.selected())


class Refused(Exception):
    pass


def union(readings, place):
    return reduce(or_, (reading.rows[place] for reading in readings), Counter())


def agreeing(readings, rows, place):
    """A file has one price for a product, so any other price is a conflict."""
    prices = dict(rows.keys())
    return [r for r in readings if all(prices.get(name, p) == p for name, p in r.rows[place])]


def apply(held, command, place, is_strict=False):
    """The files that supply a place after a command."""
    readings, replace, corrected = command
    new = []
    for reading in (r for r in readings if r.is_valid and place in r.rows):
        kept = agreeing(new, reading.rows[place], place)
        if is_strict and kept != new and not replace:
            raise Refused
        new = [*kept, reading]
    if not new:
        return held
    is_back = [reading in held or reading in corrected for reading in new]
    kept = agreeing(held, union(new, place), place)
    if replace:
        return [*kept, *new] if all(is_back) else new
    is_change = held and union(held, place) != union(new, place)
    if is_strict and is_change and (kept != held or not any(is_back)):
        raise Refused
    return [*kept, *new]


@dataclass
class Model:
    days: dict = field(default_factory=lambda: {day: Day() for day in DAYS})
    readings: dict = field(default_factory=dict)
    """For each file, all its readings."""
    withdrawals: dict = field(default_factory=dict)
    """For each file, the readings of each withdrawal that is not undone."""
    corrections: set = field(default_factory=set)

    def held(self, place):
        commands = self.days[place[0]].selected()
        return reduce(lambda held, command: apply(held, command, place), commands, [])

    def shown(self, place):
        return [] if self.days[place[0]].is_hidden else self.held(place)

    def rows(self):
        found = ((place, union(self.shown(place), place).elements()) for place in PLACES)
        return sorted(f"{d} {m} {name} {price}" for (d, m), rows in found for name, price in rows)

    def read(self, name, rows, replace):
        """A file's reading, and those that it corrects."""
        valid = [r for r in self.readings.get(name, ()) if r.is_valid]
        if same := next((r for r in valid if r.rows == rows), None):
            return same, valid[: valid.index(same)] if replace and same.is_added else []
        new = Reading(name, rows, not replace)
        if replace and len({frozenset(r.days) for r in valid}) > 1:
            valid = [r for r in valid if r.days == new.days]
            if not valid:
                raise Refused
        return new, valid if replace else []

    def restarts(self, reading, olds, replace):
        """Only a correction of a file that some day shows leaves its withdrawn days as they are."""
        own = [reading, *olds] if olds or (replace and reading in self.corrections) else []
        shown = [r for r in own if any(d.uses(r) and not d.is_hidden for d in self.days.values())]
        hidden = (day for day in reading.days if self.days[day].is_hidden)
        return {day for day in hidden if not any(map(self.days[day].uses, shown))}

    def load(self, files, replace):
        olds = dict(self.read(name, rows, replace) for name, rows in files.items())
        readings, corrected = [*olds], [reading for reading in olds if olds[reading]]
        restarts = {day for r in readings for day in self.restarts(r, olds[r], replace)}
        is_new = corrected or any(r not in self.readings.get(r.name, ()) for r in readings)
        for old in (old for own in olds.values() for old in own):
            old.is_corrected = True
        for place in (p for p in PLACES if p[0] in restarts or not self.days[p[0]].is_hidden):
            before = self.shown(place)
            after = apply(before, (readings, replace, corrected), place, is_strict=True)
            is_new = is_new or {*before} != {*after}
        for number, day in self.days.items() if is_new else ():
            if number in restarts:
                day.left_out = {(n, r) for n, (own, *_) in enumerate(day.commands) for r in own}
                day.is_hidden = False
            own = [r for r in readings if number in r.days]
            day.commands.append((own, replace, readings if number in restarts else corrected))
        self.corrections.update(corrected)
        for reading in readings:
            known = self.readings.get(reading.name, ())
            self.readings[reading.name] = [*dict.fromkeys([*known, reading])]

    def withdraw_file(self, name):
        if not any(reading.is_valid for reading in self.readings.get(name, ())):
            raise Refused
        chosen = [reading for reading in self.readings[name] if not reading.is_withdrawn]
        self.withdrawals.setdefault(name, []).append(chosen)
        for reading in chosen:
            reading.is_withdrawn = True

    def restore_file(self, name):
        readings = self.readings.get(name, ())
        undone, valid = self.withdrawals.get(name), [r.rows for r in readings if r.is_valid]
        if undone and all(old.rows not in valid for old in undone[-1]):
            for reading in undone.pop():
                reading.is_withdrawn = False
            return
        missing = [
            (reading, day)
            for reading in readings
            for day in map(self.days.get, reading.days)
            if reading.is_valid and not day.uses(reading)
        ]
        if not missing:
            raise Refused
        for reading, day in missing:
            day.left_out = {(n, other) for n, other in day.left_out if other is not reading}

    def set_hidden(self, first, last, is_hidden):
        named = {day for day, market in PLACES if first <= day <= last and self.held((day, market))}
        if not (due := [day for day in named if self.days[day].is_hidden != is_hidden]):
            raise Refused
        for day in due:
            self.days[day].is_hidden = is_hidden


def write_files(rng):
    """For each file, its products by day. The day None needs the option `date`."""
    files = {}
    for number in range(5):
        days = rng.sample(DAYS, 2) if number % 2 else [None]
        files[f"{'abcde'[number]}.csv"] = content = {
            day: [
                row
                for name in rng.sample(["Leek", "Kale", "Fig"], rng.randint(1, 2))
                for row in [(name, rng.choice([2, 2, 3]))] * rng.choice([1, 1, 2])
            ]
            for day in days
        }
        lines = ["date," * (number % 2) + "product,unit,price"] + [
            f"2025-03-0{day}," * bool(day) + f"{name},kg,{price}"
            for day, rows in content.items()
            for name, price in rows
        ]
        Path([*files][-1]).write_text("\n".join(lines) + "\n" * (number + 1))  # all bytes differ
    return files


def succeeds(error, action, *arguments, **options):
    with suppress(error):
        action(*arguments, **options)
        return True
    return False


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 20, 23])
def test_store_has_the_rows_of_the_model(seed, workspace, stored):
    rng, model = random.Random(seed), Model()
    files, options = write_files(rng), {}
    Store(workspace.store).create()
    for _ in range(40):
        action, name = rng.choice("iiiiiwwrrWWRRp"), rng.choice([*files])
        if action == "i":
            names, replace = rng.sample([*files], rng.randint(1, 2)), rng.random() < 0.6
            day, market = rng.choice([options.get(names[0]), None]) or rng.choice(PLACES)
            options |= dict.fromkeys(names, (day, market))
            rows = {n: {(d or day, market): Counter(r) for d, r in files[n].items()} for n in names}
            given = {"date": f"2025-03-0{day}", "market": market, "replace": replace}
            done = succeeds(MarketdayError, workspace.import_files, *names, source="files", **given)
            assert done == succeeds(Refused, model.load, rows, replace)
        elif action in "wr":
            method = "withdraw_file" if action == "w" else "restore_file"
            done = succeeds(MarketdayError, getattr(workspace, method), "files", name)
            assert done == succeeds(Refused, getattr(model, method), name)
        elif action in "WR":
            first, last = sorted(rng.choices(DAYS, k=2))
            is_one = first == last and (action == "W" or model.days[first].is_hidden)
            method = workspace.withdraw if action == "W" else workspace.restore
            end = None if is_one else f"2025-03-0{last}"
            done = succeeds(MarketdayError, method, "files", f"2025-03-0{first}", end=end)
            assert done == succeeds(Refused, model.set_hidden, first, last, action == "W")
        elif model.readings:
            assert workspace.reparse("files").days_written == 0
        assert stored() == model.rows()
    assert workspace.mend()[0].complete
    shutil.copytree(Path(workspace.store, "archive"), "rebuilt/archive")
    (rebuilt := Workspace("rebuilt")).reparse("files")
    assert stored(rebuilt) == model.rows()
    done = succeeds(MarketdayError, rebuilt.restore, "files", "2025-03-01", end="2025-03-03")
    assert done == succeeds(Refused, model.set_hidden, 1, 3, False)
    assert stored(rebuilt) == model.rows()
