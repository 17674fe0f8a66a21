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
    corrections: list = field(default_factory=list)
    is_withdrawn: bool = False

    def counts_at(self, place):
        readings = (self, *self.corrections)
        return not self.is_withdrawn and all(place in each.rows for each in readings)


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
    for reading in (r for r in readings if r.counts_at(place)):
        kept = agreeing(new, reading.rows[place], place)
        if is_strict and kept != new and not replace:
            raise Refused
        new = [*kept, reading]
    held = [old for old in held if not {*old.corrections} & {*readings}]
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
    commands: list = field(default_factory=list)
    readings: dict = field(default_factory=dict)
    """For each file, its readings since it was last withdrawn and imported anew."""

    def held(self, place):
        return reduce(lambda held, command: apply(held, command, place), self.commands, [])

    def rows(self):
        found = ((place, union(self.held(place), place).elements()) for place in PLACES)
        return sorted(f"{d} {m} {name} {price}" for (d, m), rows in found for name, price in rows)

    def load(self, files, replace):
        readings, corrected, chains = [], [], {}
        for name, rows in files.items():
            chain = [r for r in self.readings.get(name, ()) if not r.is_withdrawn]
            if not chain or chain[-1].rows != rows:
                if chain and not replace:
                    raise Refused
                corrected += [new := Reading(name, rows)] if chain else []
                chain.append(new if chain else Reading(name, rows))
            readings.append(chain[-1])
            chains[name] = chain
        command = readings, replace, corrected
        before = {place: self.held(place) for place in PLACES}
        after = {place: apply(before[place], command, place, is_strict=True) for place in PLACES}
        is_known = all(r in self.readings.get(r.name, ()) for r in readings)
        if not is_known or any({*before[place]} != {*after[place]} for place in PLACES):
            self.commands.append(command)
        self.readings |= chains
        for reading in corrected:
            for old in chains[reading.name][:-1]:
                old.corrections.append(reading)

    def set_withdrawn(self, name, is_withdrawn):
        if name not in self.readings or self.readings[name][-1].is_withdrawn == is_withdrawn:
            raise Refused
        for reading in self.readings[name]:
            reading.is_withdrawn = is_withdrawn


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
@pytest.mark.parametrize("seed", range(5))
def test_store_has_the_rows_of_the_model(seed, workspace, stored):
    rng, model = random.Random(seed), Model()
    files, options = write_files(rng), {}
    Store(workspace.store).create()
    for _ in range(30):
        action, name = rng.choice("iiiiwwrp"), rng.choice([*files])
        if action == "i":
            names, replace = rng.sample([*files], rng.randint(1, 2)), rng.random() < 0.6
            day, market = rng.choice([options.get(names[0]), None]) or rng.choice(PLACES)
            options |= dict.fromkeys(names, (day, market))
            rows = {n: {(d or day, market): Counter(r) for d, r in files[n].items()} for n in names}
            given = {"date": f"2025-03-0{day}", "market": market, "replace": replace}
            done = succeeds(MarketdayError, workspace.import_files, *names, source="files", **given)
            assert done == succeeds(Refused, model.load, rows, replace)
        elif action in "wr":
            method = workspace.withdraw_file if action == "w" else workspace.restore_file
            done = succeeds(MarketdayError, method, "files", name)
            assert done == succeeds(Refused, model.set_withdrawn, name, action == "w")
        elif model.commands:
            assert workspace.reparse("files").days_written == 0
        assert stored() == model.rows()
    assert workspace.mend()[0].complete
    shutil.copytree(Path(workspace.store, "archive"), "rebuilt/archive")
    Workspace("rebuilt").reparse("files")
    assert stored(Workspace("rebuilt")) == model.rows()
