import pytest

from marketday import UsageError, Workspace
from tests.support.harness import HTML
from tests.support.skips import unavailable

pytestmark = pytest.mark.airflow


@pytest.fixture
def dags(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path / "airflow"))
    try:
        from marketday.airflow import dags
    except ModuleNotFoundError:
        unavailable("Airflow is not installed here. `make test-airflow` installs it.")
    (tmp_path / "new.toml").write_text(f'renamed_from = "old"\n{HTML}', encoding="utf-8")
    (tmp_path / "marketday.toml").write_text(
        'sources = ["new.toml", "ecb"]\n[reports.new]', encoding="utf-8"
    )
    return dags


def outlets(dag):
    return sorted(asset.uri.removeprefix("marketday://") for t in dag.tasks for asset in t.outlets)


def test_each_source_gets_a_dag_and_a_renamed_one_announces_both_names(dags, tmp_path):
    made = dags(tmp_path, schedules={"ecb": "30 15 * * *"}, outside=["marketday://prices/shop"])
    assert {dag.dag_id: outlets(dag) for dag in made} == {
        "marketday_crawl_new": ["prices/new", "prices/old"],
        "marketday_crawl_ecb": ["rates/ecb"],
        "marketday_build": ["bulletins/new", "bulletins/old", "bulletins/shop", "reports/new"],
    }
    assert [dag.schedule for dag in made[:2]] == ["@daily", "30 15 * * *"]
    assert not (tmp_path / "marketday-data").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"folder": "elsewhere"}, "has no marketday.toml"),
        ({"schedules": {"ebc": None}}, 'Did you mean "ecb"'),
        ({"build_when": "and"}, '"any" or "all"'),
        ({"outside": "marketday://rates/fx"}, "a list of URIs"),
    ],
)
def test_a_wrong_argument_is_an_import_error_that_says_what_to_write(dags, arguments, words):
    with pytest.raises(UsageError, match=words):
        dags(**{"folder": "."} | arguments)


def test_build_dag_notifies_and_syncs_only_if_the_settings_ask(dags, tmp_path, webhook):
    assert {"notify", "sync"}.isdisjoint(dags(tmp_path)[-1].task_ids)
    (tmp_path / "a.csv").write_text("date,market,product,unit,price\n2025-03-01,M,Leek,kg,2\n")
    (tmp_path / "marketday.toml").write_text("""
        sources = ["ecb"]
        sync = "mysql://127.0.0.1:1/prices"
        notify.team = { kind = "webhook", url = "${MARKETDAY_WEBHOOK}", send = ["alerts"] }
        alerts.leek = { product = "Leek", above = 1, unit = "kg" }
    """)
    Workspace().import_files("a.csv", source="shop", currency="EUR")
    notify, sync = map(dags(tmp_path)[-1].get_task, ("notify", "sync"))
    assert (notify.upstream_task_ids, notify.trigger_rule) == ({"build"}, "all_done")
    notify.python_callable(*notify.op_args)
    assert {m["price"] for m in webhook.messages if m["kind"] == "price"} == {2}
    with pytest.raises(UsageError, match=r"PostgreSQL|postgresql"):
        sync.python_callable(*sync.op_args)
