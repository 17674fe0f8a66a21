"""Builds the bulletins that are missing, or whose inputs or settings have changed."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import Literal, NamedTuple, Self

import polars as pl

from marketday.bulletins.figures import Aliases, compute_figures, labelled_rows, previous_days
from marketday.bulletins.render import Heading, Language, render_bulletin
from marketday.clean import Vocabulary
from marketday.errors import MarketdayError, collecting_errors
from marketday.fx.convert import Converter
from marketday.fx.rates import Conversion
from marketday.localized import name_list
from marketday.read.events import SCHEME
from marketday.read.series import SeriesRules, find_packages
from marketday.schema import in_groups
from marketday.store import Draft, Input, Snapshot, Store, blobs, translate_errors, withdrawal
from marketday.store.publication import Publication

KIND = "bulletins"

BuildStatus = Literal["built", "waiting", "withdrawn", "incomplete", "written", "conflict"]
"""Only a report has the last three. The last two are about its files."""

_MAX_NAMED_INPUTS = 10
_BULLETINS_PER_COMMIT = 1000
"""No further source joins a commit that has this many."""


@dataclass(frozen=True, slots=True)
class Build:
    """A bulletin or a report that was out of date. If it waits, `version` is the old one's."""

    asset: str
    partition: date
    state: BuildStatus
    version: int | None
    reason: str


class BuildError(MarketdayError):
    """Some assets could not be built. `builds` is what was done for the others."""

    def __init__(self, message: str, builds: Sequence[Build] = ()) -> None:
        super().__init__(message)
        self.builds = builds


@dataclass(frozen=True, slots=True)
class _BulletinInputs:
    """What one day's bulletin is made from."""

    previous: dict[str, date | None]
    conversions: dict[str, Conversion]
    missing_rates: list[str]
    """The currencies that have no exchange rate for the day."""
    inputs: tuple[Input, ...]
    alias_digest: str
    """Of the markets' aliases that the day and its previous days use. Empty if there are none."""


class _Recipe(NamedTuple):
    """The settings that a bulletin was built with. The store keeps them as one text."""

    source: str
    language: str
    currency: str | None
    alias_digest: str

    @classmethod
    def parse(cls, text: str) -> Self:
        settings, _, alias_digest = text.partition("\n")
        source, language, currency = settings.rsplit(" ", 2)
        return cls(source, language, None if currency == "None" else currency, alias_digest)

    def __str__(self) -> str:
        return f"{self.source} {self.language} {self.currency}\n{self.alias_digest}".rstrip()


@dataclass(frozen=True, slots=True)
class Builder:
    store: Store
    source: str
    former_name: str | None
    language: Language
    currency: str | None
    vocabulary: Vocabulary
    aliases: Aliases

    def prepare(self) -> tuple[list[Build], Publication | None]:
        """Write the texts that are due. The builds are done once the publication is committed."""
        snapshot = self.store.snapshot()
        ledger = snapshot.ledger(self.source, KIND)
        asset = f"{SCHEME}{KIND}/{self.source}"
        due: dict[date, _BulletinInputs] = {}
        done = []
        for day, plan in _plans(snapshot, self.source, self.aliases, self.currency):
            old = ledger.days.get(day)
            version, recipe = old.version if old else None, self._recipe(plan)
            if old and (old.inputs, old.recipe) == (plan.inputs, recipe) and not plan.missing_rates:
                continue
            build = Build(asset, day, "waiting", version, "")
            if plan.missing_rates:
                reason = (
                    f"no rate from {', '.join(plan.missing_rates)} to {self.currency} for {day} yet"
                )
                done.append(replace(build, reason=reason))
            else:
                reason = rebuild_reason(old, plan.inputs) if old else "new"
                done.append(
                    replace(build, state="built", version=ledger.next_version(day), reason=reason)
                )
                due[day] = plan
        if due:
            self.store.upgrade()  # the texts are written before the commit
        revisions = {build.partition: build.version or 0 for build in done}
        drafts = [*self._write_texts(snapshot, due, revisions)]
        for day in sorted(ledger.days.keys() - snapshot.ledger(self.source).days.keys()):
            drafts.append(withdrawal(day, datetime.now(UTC)))
            version = ledger.next_version(day)
            done.append(Build(asset, day, "withdrawn", version, "its prices are withdrawn"))
        return done, Publication(ledger, drafts, also_as=self.former_name) if drafts else None

    def _recipe(self, plan: _BulletinInputs) -> str:
        return str(_Recipe(self.source, self.language, self.currency, plan.alias_digest))

    def _write_texts(
        self, snapshot: Snapshot, due: Mapping[date, _BulletinInputs], revisions: Mapping[date, int]
    ) -> Iterator[Draft]:
        days, today = snapshot.ledger(self.source).days, datetime.now(UTC).date()
        if not due:
            return
        packages = find_packages(
            labelled_rows(snapshot, self.source, self.aliases), self.vocabulary
        )
        rules = SeriesRules(self.vocabulary, packages)
        for group in in_groups({day: days[day].rows for day in due}):
            previous = {(day, m): d for day in group for m, d in due[day].previous.items()}
            needed = sorted({*group, *filter(None, previous.values())})
            rows = labelled_rows(snapshot, self.source, self.aliases, needed[0], needed[-1]).filter(
                pl.col("date").is_in(needed)
            )
            figures, written = compute_figures(rows.collect(), previous, rules), []
            for day in (days[day] for day in group):
                plan = due[day.date]
                heading = Heading(
                    source=self.source,
                    day=day.date,
                    revision=revisions[day.date],
                    modified=today,
                    listed=day.listed,
                    rejected=len(day.rejected),
                    proof=day.proof,
                    final=day.final,
                    currency=self.currency,
                    conversions=plan.conversions,
                )
                written.append(render_bulletin(heading, figures[day.date], self.language))
                digest = blobs.digest(written[-1])
                yield Draft(
                    day.date,
                    day.rows,
                    (),
                    digest,
                    day.proof,
                    day.final,
                    day.read_at,
                    inputs=plan.inputs,
                    recipe=self._recipe(plan),
                )
            self.store.blobs(self.source, KIND).put(written)


def build_bulletins(store: Store, builders: Sequence[Builder], failures: list[str]) -> list[Build]:
    """Sources share commits. The error of one source is added to `failures`, and stops no other."""
    builds, waiting = dict[str, list[Build]](), deque(builders)
    while waiting:
        group, drafts = dict[Publication, tuple[Builder, list[Build]]](), 0
        while waiting and drafts < _BULLETINS_PER_COMMIT:
            builder = waiting.popleft()
            with collecting_errors(failures), translate_errors(store.url):
                done, publication = builder.prepare()
                if publication:
                    group[publication] = builder, done
                    drafts += len(publication.drafts)
                else:
                    builds[builder.source] = done
        store.commit_all([*group])
        for publication, (builder, done) in group.items():
            with collecting_errors(failures), translate_errors(store.url):
                if publication.result.result():
                    builds[builder.source] = done
                else:  # another process has built bulletins meanwhile
                    waiting.append(builder)
    return [build for builder in builders for build in builds.get(builder.source, ())]


def outdated_days(snapshot: Snapshot, source: str, aliases: Aliases) -> set[date]:
    """The days whose bulletins were built from other prices, rates or aliases than today's."""
    built = snapshot.ledger(source, KIND).days
    # Each is judged by the currency that it was built with.
    recipes = {day: _Recipe.parse(version.recipe) for day, version in built.items()}
    return {
        day
        for currency in {recipe.currency for recipe in recipes.values()}
        for day, plan in _plans(snapshot, source, aliases, currency)
        if day in recipes and recipes[day].currency == currency
        if (plan.inputs, plan.alias_digest) != (built[day].inputs, recipes[day].alias_digest)
        or plan.missing_rates
    }


def missing_rates(snapshot: Snapshot, source: str, day: date, currency: str | None) -> list[str]:
    """The currencies whose rates into `currency` a published day's bulletin is waiting for."""
    return dict(_plans(snapshot, source, {}, currency))[day].missing_rates if currency else []


def _plans(
    snapshot: Snapshot, source: str, aliases: Aliases, wanted: str | None
) -> Iterator[tuple[date, _BulletinInputs]]:
    """One pass over four columns finds each day's markets and currencies."""
    days = snapshot.ledger(source).days
    seen = labelled_rows(snapshot, source, aliases).select("date", "market", "currency", "alias")
    markets: dict[date, dict[str, date | None]] = defaultdict(dict)
    currencies: dict[date, set[str]] = defaultdict(set)
    rows = seen.unique().collect().rows()
    for (day, market), before in previous_days({row[:2] for row in rows}).items():
        markets[day][market] = before
    used_aliases: dict[tuple[date | None, str], set[str]] = defaultdict(set)
    for day, market, currency, alias in rows:
        if wanted:
            currencies[day] |= {currency} - {None, wanted}
        if alias:
            used_aliases[day, market].add(f"{alias}={market}")
    needs = [(day, currency) for day, own in currencies.items() for currency in own]
    found = Converter(snapshot, wanted).find(needs) if wanted else {}
    rates = {name: snapshot.ledger(name, "rates").days for name in snapshot.sources("rates")}
    for day in sorted(days):
        conversions = {own: found[day, own] for own in currencies[day] if (day, own) in found}
        inputs = {
            Input(f"prices/{source}", d, days[d].version)
            for d in (day, *markets[day].values())
            if d
        }
        for name in {name for conversion in conversions.values() for name in conversion.sources}:
            inputs.add(Input(f"rates/{name}", day, rates[name][day].version))
        missing_rates = sorted(currencies[day] - conversions.keys())
        compared = ((d, m) for m, before in markets[day].items() for d in (day, before))
        used = "\n".join(sorted({alias for key in compared for alias in used_aliases.get(key, ())}))
        yield (
            day,
            _BulletinInputs(
                markets[day],
                conversions,
                missing_rates,
                tuple(sorted(inputs)),
                used and blobs.digest(used),
            ),
        )


def rebuild_reason(old: Draft, inputs: Sequence[Input]) -> str:
    changed = [
        f"{i.asset} {i.partition} is at version {i.version}" for i in inputs if i not in old.inputs
    ]
    return str(name_list(changed, _MAX_NAMED_INPUTS, "; ")) or "its settings or inputs changed"
