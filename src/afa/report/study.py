"""A study's files: report.html, its tables and its figures."""

import base64
from typing import Any

import yaml

from afa.formats.tables import table_text
from afa.report import numbers
from afa.report.charts import charts
from afa.report.paper_a import PaperAComparison
from afa.report.tables import EXCLUSION_COLUMNS, TABLE_NUMBERS, Rows, all_tables, commonest_causes
from afa.report.templating import page_environment
from afa.study.results import Results


def exclusions_file(results: Results) -> dict[str, bytes]:
    return {"tables/exclusions.csv": _csv(results.exclusions, EXCLUSION_COLUMNS)}


def study_files(results: Results, pictures: dict[str, bytes]) -> dict[str, bytes]:
    """The content of each file, by its path in the study's folder."""
    figures, tables = pictures | dict(charts(results)), all_tables(results)
    files = {f"figures/{name}": content for name, content in figures.items()}
    for name, rows in tables.items():
        files[f"tables/{name}.csv"] = _csv(rows, dict.fromkeys(column for row in rows for column in row))
    return files | exclusions_file(results) | {"report.html": _page(results, figures, tables).encode()}


def _csv(rows: Rows, columns: Any) -> bytes:
    short = [
        {key: float(f"{v:.4g}") if isinstance(v, float) else v for key, v in row.items()} for row in rows
    ]
    return table_text(columns, short).encode("utf-8-sig")  # without the mark, Excel misreads ± and accents


def _page(results: Results, figures: dict[str, bytes], tables: dict[str, Rows]) -> str:
    environment = page_environment()
    environment.filters |= {
        name: getattr(numbers, name) for name in ("decimal", "small", "percent", "p_value")
    }
    environment.tests["unavailable"] = lambda value: isinstance(value, numbers.Unavailable)
    environment.globals |= {name: getattr(numbers, name) for name in ("figure", "percent", "signed", "brief")}
    return environment.get_template("study.html").render(
        results=results,
        metrics=results.metrics,
        settings=results.provenance["settings"],
        settings_text=yaml.safe_dump(
            results.provenance["settings"], default_flow_style=None, sort_keys=False, allow_unicode=True
        ),
        published=results.audit["published"],
        paper_a=PaperAComparison(results),
        table_numbers=TABLE_NUMBERS,
        tables=tables,
        causes=list(commonest_causes(results)),
        figures={name: base64.b64encode(content).decode() for name, content in figures.items()},
    )
