"""Real servers on loopback, for tests and benchmarks. From a shell: `python -m services hdfs`."""

from services.airflow import AirflowServer, airflow_server
from services.conda import Unavailable
from services.hdfs import HdfsCluster, hdfs_cluster
from services.postgres import PostgresServer, postgres_server
from services.s3 import S3Server, s3_server

__all__ = [
    "AirflowServer",
    "HdfsCluster",
    "PostgresServer",
    "S3Server",
    "Unavailable",
    "airflow_server",
    "hdfs_cluster",
    "postgres_server",
    "s3_server",
]
