"""Puts a run's results beside its input, in the columns of an exported table."""

from __future__ import annotations

import itertools
import json
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from .types import RowResult

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Columns = dict[str, list[Any]]


def positions_of(results: list[RowResult]) -> list[int]:
    return [row.get("sourceRow", row["row"]) - 1 for row in results]


def pandas_frame(results: list[RowResult], source: pd.DataFrame | None) -> pd.DataFrame:
    import pandas as pd

    def series(values: list[Any]) -> Any:
        # Left to itself, pandas turns whole numbers with gaps into floats.
        kinds = _kinds_of(values)
        dtype = "Int64" if kinds == {int} else "boolean" if kinds == {bool} else None
        return pd.Series(values, dtype=dtype).array if dtype and _fit_int64(values) else values

    if source is None:
        inputs = _columns_of([row["input"] for row in results])
        frame = pd.DataFrame({name: series(each) for name, each in inputs.items()}, index=range(len(results)))
    else:
        frame = source.iloc[positions_of(results)]
    added = _result_columns(results, frame.columns)
    return frame.assign(**{name: series(values) for name, values in added.items()})


def polars_frame(results: list[RowResult], source: pl.DataFrame | None) -> pl.DataFrame:
    import polars as pl

    def series(name: str, values: list[Any]) -> pl.Series:
        if _has_one_type(values):
            cells = [{name: value} for value in values]
            return pl.from_dicts(cells, infer_schema_length=None)[name] if cells else pl.Series(name)
        return pl.Series(name, [_as_text(value) for value in values], pl.String)

    if source is None:
        columns = [series(*column) for column in _columns_of([row["input"] for row in results]).items()]
    else:
        columns = source[positions_of(results)].get_columns()
    added = _result_columns(results, [column.name for column in columns])
    return pl.DataFrame([*columns, *(series(*column) for column in added.items())])


def _columns_of(rows: list[dict[str, Any]]) -> Columns:
    names = dict.fromkeys(itertools.chain.from_iterable(rows))
    return {name: [row.get(name) for row in rows] for name in names}


def _result_columns(results: list[RowResult], taken: Collection[object]) -> Columns:
    columns = _columns_of([_result_cells(row.get("result")) for row in results])
    errors = [row.get("error") for row in results]
    columns["taskyard.status"] = [_status_of(row) for row in results]
    columns["taskyard.error"] = [
        error and f"{error.get('code', error['name'])}: {error['message']}" for error in errors
    ]
    if any("corrected" in row for row in results):
        columns["taskyard.corrected"] = [", ".join(row.get("corrected", [])) or None for row in results]
        columns["taskyard.original"] = [row.get("original") for row in results]
    for mark in ("distilled", "sourceRow"):
        if any(mark in row for row in results):
            columns[f"taskyard.{mark}"] = [row.get(mark) for row in results]
    return {_free_name(name, taken): values for name, values in columns.items()}


def _status_of(row: RowResult) -> str:
    if "error" not in row:
        return "succeeded"
    return {"NotRun": "notRun", "Erased": "erased"}.get(row["error"]["name"], "failed")


def _result_cells(result: Any) -> dict[str, Any]:
    if isinstance(result, dict):
        return {f"result.{key}": value for key, value in result.items()}
    return {} if result is None else {"result": result}


def _free_name(name: str, taken: Collection[object]) -> str:
    names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
    return next(each for each in names if each not in taken)


def _kinds_of(values: list[Any]) -> set[type]:
    return {type(value) for value in values if value is not None}


def _fit_int64(values: list[Any]) -> bool:
    return all(abs(value or 0) < 2**63 for value in values)


def _has_one_type(values: list[Any]) -> bool:
    """Polars would refuse any other column, or change its values."""
    kinds = _kinds_of(values)
    if kinds == {list}:
        return _has_one_type([item for value in values for item in value or []])
    if kinds == {dict}:
        return all(map(_has_one_type, _columns_of([value or {} for value in values]).values()))
    return len(kinds) <= 1 or kinds == {int, float}


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
