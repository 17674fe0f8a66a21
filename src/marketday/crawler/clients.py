"""The one place where a source's HTTP client is built."""

from marketday.crawler.options import CrawlOptions
from marketday.http import Client, FetchSettings, Network, Recorder, Secrets, TlsSettings
from marketday.sources import Source


def source_client(
    source: Source, options: CrawlOptions, network: Network, recorder: Recorder
) -> Client:
    """A client with the source's own pace, TLS, keys, accepted statuses and deadline."""
    settings = FetchSettings(
        rate=options.rate_of(source),
        concurrency=options.concurrency_of(source),
        retries=options.settings.retries,
        timeout=options.settings.timeout,
        also_accepted=source.request.empty,
        stays_on_site=bool(source.follow or source.documents),
        other_hosts=source.documents.hosts if source.documents else (),
        pause_after_503=options.pause_of(source).total_seconds(),
        tls=TlsSettings.of(source.tls),
        robots_advice=source.if_forbidden,
    )
    deadline = options.deadline_of(source).total_seconds() or None
    client = Client(network, settings, source_secrets(source), recorder, deadline=deadline)
    if settings.rate:  # sources that share a host keep to the slowest of their rates
        client.host(source.request.url).throttle.at_least(1 / settings.rate)
    return client


def source_secrets(source: Source) -> Secrets:
    """Raises UsageError if a variable that the source needs is not set."""
    return Secrets(
        source.request,
        source.variables,
        source.steps,
        literals=source.literals,
        url_picks=source.url_picks,
    )
