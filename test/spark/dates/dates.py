"""Works out date expressions in Spark and in Python."""

from pyspark.sql import SparkSession


def spark_values(spark: SparkSession, expressions: list[str]) -> list[str | None]:
    """Each expression as text. Bad input gives NULL."""
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    spark.conf.set("spark.sql.ansi.enabled", "false")
    spark.conf.set("spark.sql.legacy.timeParserPolicy", "CORRECTED")
    columns = ", ".join(f"CAST(({expression}) AS STRING)" for expression in expressions)
    return list(spark.sql(f"SELECT {columns}").collect()[0])


def python_values(_: SparkSession, request: tuple[str, list[str]]) -> list[str]:
    prelude, expressions = request
    names: dict[str, object] = {}
    exec(prelude, names)
    return [str(eval(expression, names)) for expression in expressions]
