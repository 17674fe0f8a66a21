"""Divides a client's rate and concurrency between workers in other processes."""

from dataclasses import dataclass, field, replace
from typing import Self

from yarl import URL

from marketday.http.client import Client, FetchSettings, Recorder
from marketday.http.network import Network, Robots
from marketday.http.secrets import Secrets
from marketday.http.throttle import SharedPause


@dataclass(frozen=True, slots=True)
class Cookies:
    """Those that a client sends to `url`."""

    url: str
    values: dict[str, str]
    set_at: float = field(compare=False)

    @classmethod
    def of(cls, client: Client, url: str) -> Self:
        sent = client.cookies.filter_cookies(URL(url))
        return cls(url, {name: cookie.value for name, cookie in sent.items()}, client.cookie_set_at)

    def give_to(self, client: Client) -> None:
        replaced = self.values.keys() | Cookies.of(client, self.url).values.keys()
        client.cookies.clear(lambda cookie: cookie.key in replaced)
        client.cookies.update_cookies(self.values, URL(self.url).origin())


@dataclass(frozen=True, slots=True)
class WorkerConfig:
    url: str
    settings: FetchSettings
    secrets: Secrets
    robots: Robots | None
    cookies: Cookies
    pause: float
    """Seconds before its first request."""
    deadline: float | None
    shared_pause: SharedPause | None

    def client(self, network: Network, recorder: Recorder) -> Client:
        client = Client(network, self.settings, self.secrets, recorder, deadline=self.deadline)
        host = client.host(self.url)
        host.robots = self.robots
        host.throttle.shared = self.shared_pause
        host.throttle.pause(self.pause)
        self.cookies.give_to(client)
        return client


def split_across_workers(
    client: Client, count: int, url: str, shared_pause: SharedPause | None = None
) -> list[WorkerConfig]:
    """Workers that together keep to the client's rate and concurrency. Their starts are offset."""
    host, settings = client.host(url), client.settings
    count, step = min(count, settings.concurrency), host.throttle.interval
    rate = 1 / (step * count) if step else 0
    first = WorkerConfig(
        url,
        replace(settings, rate=rate, concurrency=settings.concurrency // count),
        client.secrets,
        host.robots if isinstance(host.robots, Robots) else None,
        Cookies.of(client, url),
        host.throttle.paused_for + step,
        client.seconds_left,
        shared_pause,
    )
    return [replace(first, pause=first.pause + step * n) for n in range(count)]
