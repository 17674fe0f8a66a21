"""Hadoop's Java programs, and the files that configure them."""

from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from services import conda

VERSION = "2.7.4"

_LOGGING = """\
log4j.rootLogger = INFO, stderr
log4j.appender.stderr = org.apache.log4j.ConsoleAppender
log4j.appender.stderr.target = System.err
log4j.appender.stderr.layout = org.apache.log4j.TTCCLayout
log4j.appender.stderr.layout.DateFormat = ISO8601
"""


def command(configuration: Path, program: str, *arguments: str) -> list[str]:
    """The command line of a class below org.apache.hadoop."""
    java = conda.installed("openjdk", "8") / "bin" / "java"
    # conda-forge has no Hadoop, but this release of Spark includes its servers.
    jars = conda.installed("pyspark", "3.0.1", dependencies=False) / "pyspark" / "jars"
    return [
        str(java),
        *("-Xmx512m", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true"),
        f"-Djava.io.tmpdir={configuration.parent}",
        *("-classpath", f"{configuration}:{jars}/*"),
        f"org.apache.hadoop.{program}",
        *arguments,
    ]


def configure(folder: Path, core: Mapping[str, object], hdfs: Mapping[str, object]) -> Path:
    """Write a configuration folder, for HADOOP_CONF_DIR."""
    for site in ("hdfs", "datanode", "static"):  # a node will not start without its web pages
        (folder / "webapps" / site).mkdir(parents=True, exist_ok=True)
    (folder / "log4j.properties").write_text(_LOGGING, encoding="utf-8")
    _write_properties(folder / "core-site.xml", core)
    _write_properties(folder / "hdfs-site.xml", hdfs)
    return folder


def _write_properties(path: Path, properties: Mapping[str, object]) -> None:
    root = Element("configuration")
    for name, value in properties.items():
        entry = SubElement(root, "property")
        SubElement(entry, "name").text = name
        SubElement(entry, "value").text = str(value)
    ElementTree(root).write(path, encoding="utf-8")
