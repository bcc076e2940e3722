"""Scans a collection of documents on Spark, and writes the suspicious ones' scores as JSONL.

The documents are JSONL rows with an `id` and a `text`. Each worker needs the wheel installed.

    pip install pyspark
    python spark_scan.py documents/ flagged/                        # on this machine
    spark-submit --master URL spark_scan.py documents/ flagged/     # on a cluster
"""

import sys
from collections.abc import Iterable, Iterator

from pyspark.sql import DataFrame, Row, SparkSession

from prompt_defense import Scanner


def flag(documents: DataFrame, scanner: Scanner) -> DataFrame:
    """The suspicious documents. Spark pickles the scanner, with its rules, for the workers."""

    def scan(rows: Iterable[Row]) -> Iterator[tuple[str, int, list[str]]]:
        # Spark runs a task on each core, so `scan_many` would add nothing.
        for row in rows:
            report = scanner.scan(row.text or "")
            if report.suspicious:
                yield row.id, report.score, list(report.kinds)

    flagged = documents.rdd.mapPartitions(scan)
    schema = "id string, score int, kinds array<string>"
    return documents.sparkSession.createDataFrame(flagged, schema)


def main(source: str, destination: str) -> None:
    with SparkSession.builder.appName("prompt-defense").getOrCreate() as spark:
        # A row that cannot be read stops the job, so that it does not pass as clean.
        documents = spark.read.json(source, schema="id string, text string", mode="FAILFAST")
        flag(documents, Scanner()).write.json(destination)


if __name__ == "__main__":
    main(*sys.argv[1:])
