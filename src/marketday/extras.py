"""The optional parts of an installation, and the message for one that is missing."""

from importlib.util import find_spec

from marketday.errors import MarketdayError, UsageError

MODULES = {
    "airflow": "airflow",
    "browser": "playwright",
    "hdfs": "hdfs_native",
    "opensearch": "opensearchpy",
    "plot": "matplotlib",
    "postgres": "psycopg",
    "s3": "obstore",
    "spark": "pyspark",
}
"""Each extra of `pyproject.toml`, and the module that it installs."""


def is_installed(extra: str) -> bool:
    return find_spec(MODULES[extra]) is not None


def require(extra: str, feature: str, error: type[MarketdayError] = UsageError) -> None:
    if not is_installed(extra):
        raise error(
            f'{feature} needs an extra. Run pip install ".[{extra}]" in a clone of marketday.'
        )
