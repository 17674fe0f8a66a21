"""Hadoop's settings, and nodes that fail."""

import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hdfs_native import Client

from marketday import Workspace
from services import hadoop
from tests.support.harness import Harness

pytestmark = pytest.mark.slow

MB = 2**20
HADOOP_SETTINGS = {"dfs.replication": 1, "dfs.blocksize": "32m"}


def layouts(hdfs, root):
    """The replication of all files, and the block size of all but Delta's log."""
    everything = Client(hdfs.url).list_status(urlsplit(root).path, recursive=True)
    files = [found for found in everything if not found.isdir]
    own = [file for file in files if "_delta_log" not in file.path]
    return {file.replication for file in files}, {file.blocksize for file in own}


@pytest.fixture
def hadoop_conf_dir(hdfs, tmp_path, monkeypatch):
    folder = hadoop.configure(tmp_path / "hadoop", {"fs.defaultFS": hdfs.url}, HADOOP_SETTINGS)
    monkeypatch.setenv("HADOOP_CONF_DIR", str(folder))


def test_files_have_three_replicas_unless_told_otherwise(harness, hdfs, root):
    harness.crawl()
    assert layouts(hdfs, root) == ({3}, {128 * MB})


@pytest.mark.usefixtures("hadoop_conf_dir")
def test_hadoop_conf_dir_names_the_namenode_and_shapes_the_files(tmp_path, market, hdfs, root):
    Harness(tmp_path, market, f"hdfs://{urlsplit(root).path}").crawl()
    assert layouts(hdfs, root) == ({1}, {32 * MB})
    assert len(Workspace(root).prices()) == len(market.quotes)


@pytest.mark.usefixtures("hadoop_conf_dir")
def test_own_settings_override_hadoops_for_every_file(tmp_path, market, hdfs, root):
    Path("marketday.toml").write_text('[hdfs]\nreplication = 2\nblock_size = "64MB"')
    harness = Harness(tmp_path, market, f"{root}/store")
    harness.crawl(end="2025-06-20")
    harness.crawl()
    harness.workspace.compact()
    harness.workspace.export(f"{root}/text/prices.tsv", format="tsv", append=True)
    assert layouts(hdfs, root) == ({2}, {64 * MB})
    assert hdfs.shell("-stat", "%r %o", f"{root}/text/prices.tsv") == f"2 {64 * MB}\n"


def test_datanode_killed_mid_crawl_loses_nothing_old_or_new(harness, market, hdfs, machine):
    harness.crawl(end="2025-06-15")
    market.delay = 0.1
    process = machine.crawl_until(10, harness, "--concurrency", 1)
    hdfs.datanodes[0].kill()
    machine.finish(process)

    shutil.rmtree("cache")
    assert harness.days() == harness.truth
    report = harness.workspace.reparse(harness.path)
    assert (report.rows, report.days_written) == (len(market.quotes), 0)


@contextmanager
def killed(hdfs):
    hdfs.namenode.kill()
    yield
    hdfs.start()


@contextmanager
def frozen(hdfs):
    with hdfs.namenode.frozen():
        yield
    hdfs.start()


@pytest.mark.parametrize("failure", [killed, frozen])
def test_namenode_lost_mid_crawl_fails_within_a_minute_and_the_next_run_resumes(
    harness, market, hdfs, machine, failure
):
    market.delay = 0.1
    process = machine.crawl_until(10, harness, "--concurrency", 1)
    with failure(hdfs):
        message = machine.finish(process, status=1, within=60).stderr
    assert hdfs.address in message and "Check that its server is up" in message
    assert "Traceback" not in message

    market.requests.clear()
    machine.run(*harness.arguments())
    assert harness.days() == harness.truth
    assert len(harness.asked) <= market.pages - 5
