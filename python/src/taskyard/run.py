from __future__ import annotations

import json
import sys
import time
import uuid
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self, cast
from urllib.parse import quote

from tqdm.auto import tqdm

from .connection import Connection
from .errors import ApiError, RunStoppedError, TaskyardError
from .frames import pandas_frame, polars_frame, positions_of
from .rows import Frame, is_instance, json_rows, to_json
from .types import Budget, Report, RowResult, Score, Summary

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


def new_run_id() -> str:
    """The client names each run, so that the server knows a repeated request for what it is."""
    return f"py-{uuid.uuid4().hex[:16]}"


class Run:
    """A handle on one run. The run goes on at the server, with or without it."""

    def __init__(self, connection: Connection, id: str, frame: Frame | None = None) -> None:
        self.id = id
        self._connection = connection
        self._frame = frame
        self._path = f"/runs/{quote(id, safe='')}"

    def __repr__(self) -> str:
        return f"Run({self.id!r})"

    def summary(self) -> Summary:
        """The run object: its status, result, counts and cost."""
        return cast(Summary, self._connection.get(self._path))

    def report(self) -> Report:
        return cast(Report, self._connection.get(f"{self._path}/report"))

    def wait(self, *, progress: bool = True) -> Self:
        """Waits until the run completes. Raises `RunStoppedError` if it pauses, fails or is cancelled."""
        report = self._watch(progress)
        status, error = report["summary"]["status"], report["summary"]["error"]
        if status == "completed":
            return self
        place = f" (line {error['line']})" if error and "line" in error else ""
        causes = [f"{error['name']}{place}: {error['message']}"] if error else report["notices"]
        raise RunStoppedError(self, " ".join([f'Run "{self.id}" has stopped: {status}.', *causes]))

    def results(self) -> list[RowResult]:
        """Every input row with its result or error, in input order."""
        report = self.report()
        if not report["mapsRows"]:
            raise TaskyardError(
                f'Run "{self.id}" is {report["summary"]["status"]} and has not called mapRows, so its rows '
                'have no results. A script\'s own value is in summary()["result"].'
            )
        export = self._connection.send("GET", f"{self._path}/export")
        # As text, it would also be split at the line separators inside a ticket.
        return [json.loads(line) for line in export.content.splitlines()]

    def to_pandas(self) -> pd.DataFrame:
        """The input with a column for each key of the results. A frame keeps its index and types."""
        return pandas_frame(*self._results_with_frame("pandas"))

    def to_polars(self) -> pl.DataFrame:
        """The input with a column for each key of the results. A frame keeps its types."""
        return polars_frame(*self._results_with_frame("polars"))

    def score(self, labels: Mapping[str, str] | None = None) -> Score:
        """`labels` gives each field the column of its right values. Default: the run's own."""
        label = [f"{field}={column}" for field, column in (labels or {}).items()]
        return cast(Score, self._connection.get(f"{self._path}/score", label=label))

    def outcome(self) -> str | None:
        """What an agent is told of its script, once one that was started with `byAgent` has ended."""
        return cast(str | None, self._connection.get(f"{self._path}/outcome")["text"])

    def pause(self) -> None:
        self._post("pause")

    def cancel(self) -> None:
        self._post("cancel")

    def resume(self, *, budget: Budget | None = None) -> Self:
        self._post("resume", budget=budget)
        return self

    def retry(self, *, script: str | None = None, budget: Budget | None = None) -> Run:
        """Starts a new run on the same input, which pays only for what failed or changed."""
        run = Run(self._connection, new_run_id(), self._frame)
        try:
            self._post("retry", id=run.id, script=script, budget=budget)
        except ApiError as error:
            # The id is taken if an earlier try arrived and its reply was lost.
            if error.status != 409 or not run._exists():
                raise
        return run

    def _exists(self) -> bool:
        try:
            self.summary()
        except ApiError:
            return False
        return True

    def _post(self, verb: str, **body: object) -> None:
        given = {key: value for key, value in body.items() if value is not None}
        self._connection.send("POST", f"{self._path}/{verb}", json=to_json(given))

    def _watch(self, progress: bool) -> Report:
        delay = 0.05
        shown: set[str] = set()
        with tqdm(desc=self.id, disable=not progress) as bar:
            while True:
                report = self.report()
                if progress:
                    _draw(bar, report)
                if report["summary"]["status"] not in ("queued", "running"):
                    return report
                for notice in report["notices"]:
                    if progress and notice not in shown:
                        bar.write(notice, file=sys.stderr)
                        shown.add(notice)
                time.sleep(delay)
                delay = min(delay * 1.5, 0.5)

    def _results_with_frame(self, library: str) -> tuple[list[RowResult], Any]:
        results = self.results()
        if not is_instance(self._frame, library, "DataFrame"):
            return results, None
        # Posting an id again gives the first run, which may have had other rows.
        stored = dict(zip(positions_of(results), results, strict=True))
        for position, sent in enumerate(json_rows(self._frame)):
            row = stored.get(position)
            if row and all(_is_same(sent.get(column), value) for column, value in row["input"].items()):
                del stored[position]
        if stored:
            raise TaskyardError(
                f'Run "{self.id}" was started earlier, on other rows than this frame\'s. '
                f'Use another id, or get("{self.id}") for the run with its own rows.'
            )
        return results, self._frame


def _is_same(sent: Any, stored: Any) -> bool:
    """JavaScript writes a large float as a whole number, with other last digits."""
    return bool(sent == stored) or _as_floats(sent) == _as_floats(stored)


def _as_floats(value: Any) -> Any:
    return json.loads(json.dumps(value), parse_int=float)


def _draw(bar: tqdm[Any], report: Report) -> None:
    summary = report["summary"]
    counts = summary["rows"] if report["mapsRows"] else summary["tasks"]
    cost = summary["usage"]["costUsd"]
    bar.unit = "row" if report["mapsRows"] else "task"
    bar.total = counts["total"]
    bar.set_postfix_str(f"{counts['failed']} failed" + ("" if cost is None else f", ${cost:.4f}"), False)
    bar.update(counts["succeeded"] + counts["failed"] + counts.get("erased", 0) - bar.n)
