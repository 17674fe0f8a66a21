"""Host names, the warnings of `serve`, and the examples in docs/sharing.md."""

import os
import re
import shlex
import shutil
import socket
import ssl
import subprocess
import sys
from contextlib import closing, suppress
from http.client import HTTPSConnection
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.web import Dashboard, server
from services.daemon import HOST, Daemon, free_ports, wait_until
from tests.support.skips import unavailable
from tests.support.web_client import basic
from tests.web.conftest import serving

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "sharing.md"
ICON = "/static/icon.svg"


@pytest.fixture
def as_if_public(monkeypatch):
    """The server believes that it listens on every address, but it is only on loopback."""

    class Listener(socket.socket):
        def getsockname(self):
            return "0.0.0.0", super().getsockname()[1]

    listen = server._listen
    monkeypatch.setattr(server, "_listen", lambda *at: Listener(fileno=listen(*at).detach()))


def test_on_loopback_another_host_name_is_refused_by_default(client):
    assert b"`allowed_hosts`" in client.get("/", 400, Host="market.example").body
    for host in ("localhost:1", "[::1]:1", "127.0.0.2"):
        client.get(ICON, Host=host)


@pytest.mark.slow
def test_on_another_address_every_host_name_is_allowed_until_some_are_named(as_if_public):
    with serving(Workspace("store")) as client:
        client.get(ICON, Host="market.example")
    Path("marketday.toml").write_text('allowed_hosts = ["a.example"]', encoding="utf-8")
    with serving(Workspace("store")) as client:
        client.get(ICON, Host="a.example")
        client.get(ICON, 400, Host="market.example")


@pytest.mark.slow
def test_hosts_are_matched_as_a_browser_sends_them(monkeypatch):
    monkeypatch.setenv(
        "MARKETDAY_ALLOWED_HOSTS", "A.example, *.b.example,价格.example,[2001:DB8:0::1]"
    )
    allowed = ["a.EXAMPLE:8443", "a.example.", "x.b.example", "xn--6nqx92d.example", "localhost"]
    with serving(Workspace("store")) as client:
        for host in (*allowed, "[2001:db8::1]:80"):
            client.get(ICON, Host=host)
        for host in ("x.a.example", "a.example.org", "b.example", "xb.example", "[", ""):
            client.get(ICON, 400, Host=host)


@pytest.mark.parametrize("host", ["https://a.example", "a.example:8000", "a.example/b", "a*", ","])
def test_host_that_could_never_match_is_an_error(run, monkeypatch, host):
    monkeypatch.setenv("MARKETDAY_ALLOWED_HOSTS", host)
    assert "no scheme, port or path" in run("serve", "--port", 0, status=2).err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setup", "warning"),
    [
        ("", None),
        ("password root", None),
        ("public", "there is no password"),
        ("root", "there is no password"),
        ("allowed_hosts", "there is no password"),
        ("public password", "HTTPS"),
    ],
)
def test_serve_warns_when_others_could_read_the_store(run, monkeypatch, request, setup, warning):
    monkeypatch.setattr(Dashboard, "run", lambda self: self._socket.close())
    if "public" in setup:
        request.getfixturevalue("as_if_public")
    for name in {"password", "allowed_hosts"} & {*setup.split()}:
        monkeypatch.setenv(f"MARKETDAY_{name.upper()}", "s3cret")
    printed = run("serve", "--port", 0, *["--root-path", "/prices"] * ("root" in setup)).err
    warnings = re.findall("Warning: .*", printed)
    assert [warning in line for line in warnings] == [True] * bool(warning)
    assert "s3cret" not in printed


@pytest.mark.slow
def test_no_page_shows_the_login_of_the_search_server(harness, monkeypatch):
    harness.crawl()
    monkeypatch.setenv("MARKETDAY_SEARCH", f"http://me:s3cret@{HOST}:{free_ports(1)[0]}/prices")
    with serving(Workspace(harness.workspace.store)) as client:
        pages = [client.get(page).body for page in ("/articles", "/search?q=a", "/coverage")]
        pages.append(client.get("/api/search?q=a", 503).body)
    assert b"OpenSearch" in pages[0] and not any(b"s3cret" in page for page in pages)


@pytest.mark.parametrize(
    "store", ["s3://:s3cret@b/x", "s3://b/x?token=s3cret", "s3://key:s3cret/more@b/x"]
)
def test_store_address_with_a_secret_is_refused_so_no_page_can_show_it(run, monkeypatch, store):
    monkeypatch.setattr(Dashboard, "run", lambda _: pytest.fail("it started"))
    error = run("serve", "--port", 0, "--store", store, status=2).err
    assert "environment variables" in error and "s3cret" not in error


def example(language):
    return re.search(f"(?s)```{language}\n(.*?)```", MANUAL.read_text(encoding="utf-8"))[1]


def nginx_of_the_manual(folder, port, upstream, strips_path):
    if not (program := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        unavailable("nginx is not installed")
    certificate = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = f"-addext subjectAltName=IP:{HOST} -keyout intranet.key -out intranet.crt"
    command = f"openssl req -x509 {certificate} {files}".split()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    block = example("nginx").replace("listen 443", f"listen {HOST}:{port}").replace("/etc/ssl/", "")
    block = block.replace(":8000", f":{upstream}{'/' * strips_path}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
        f"http {{ access_log off; {temporary}\n{block} }}",
        encoding="utf-8",
    )
    return Daemon([program, "-p", str(folder), "-c", "nginx.conf"], folder / "nginx.log")


def dashboard_of_the_manual(folder, port, store):
    unit = example("ini")
    _, *arguments = shlex.split(re.search("ExecStart=(.*)", unit)[1].replace("8000", str(port)))
    variables = os.environ | dict(re.findall(r"(?m)^Environment=(\w+)=(.*)", unit))
    variables |= {"MARKETDAY_PASSWORD": "open", "MARKETDAY_STORE": store}
    return Daemon([sys.executable, "-m", "marketday", *arguments], folder / "serve.log", variables)


def is_listening(port):
    with suppress(OSError), socket.create_connection((HOST, port)):
        return True
    return False


@pytest.mark.slow
@pytest.mark.parametrize("strips_path", [False, True])
def test_nginx_example_serves_the_dashboard(client, tmp_path, request, strips_path):
    port, upstream = ports = free_ports(2)
    daemons = [
        nginx_of_the_manual(tmp_path, port, upstream, strips_path),
        dashboard_of_the_manual(tmp_path, upstream, client.workspace.store),
    ]
    for daemon in daemons:
        request.addfinalizer(daemon.kill)
        daemon.start()
    wait_until(lambda: all(map(is_listening, ports)), daemons)
    tls = ssl.create_default_context(cafile=tmp_path / "intranet.crt")

    def get(path, status=200, password="open", host="intranet.example.org"):
        headers = {"Host": f"{host}:8443", "X-Forwarded-For": "192.0.2.1"}
        headers |= {"Authorization": basic(password)} if password else {}
        with closing(HTTPSConnection(HOST, port, context=tls)) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            assert response.status == status, (path, response.read())
            return response.headers, response.read().decode()

    get("/prices/", 401, password=None)
    headers, page = get("/prices/")
    assert headers["Set-Cookie"].endswith("; Path=/prices; HttpOnly; SameSite=Lax; Secure")
    for link in set(re.findall(r'"(/[^"]*/static/[^"]*)"', page)) | {"/prices/api/docs"}:
        get(link)
    assert "marketday_rows{" in get(re.search("metrics_path: (.*)", example("yaml"))[1])[1]
    assert get("/prices", 301)[0]["Location"] == "/prices/"
    assert get("/prices/movers/", 307)[0]["Location"] == "/prices/movers"
    bulletin = get("/prices/bulletin?source=mine", 302)[0]["Location"]
    assert bulletin.startswith("/prices/articles/bulletins/mine/") and "<h1" in get(bulletin)[1]
    assert "`allowed_hosts`" in get("/prices/", 400, host="other.example")[1]
    get("/prices/", 401, password="guess")
    assert f"wrong password from {HOST}." in daemons[1].last_words()
