"""The API's objects, with its own keys. Replies may have more keys than are listed."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict


class Budget(TypedDict, total=False):
    maxTasks: int
    maxCostUsd: float
    maxFailureRate: float


class RunOptions(TypedDict, total=False):
    """The keys of `POST /api/runs` and, from `format` on, those that say how to read a file."""

    id: str
    name: str
    params: Mapping[str, str]
    budget: Budget
    labels: Mapping[str, str]
    columns: Sequence[str]
    limit: int
    random: bool
    seed: str | int
    reuse: str
    workspace: Mapping[str, str | Mapping[Literal["base64"], str]]
    context: Mapping[str, Any]
    batch: bool
    simulate: bool
    byAgent: bool
    format: Literal["csv", "tsv", "json", "jsonl", "xlsx"]
    encoding: str
    delimiter: str
    headerRow: int
    footerRows: int
    sheet: str


class Error(TypedDict):
    name: str
    message: str
    code: NotRequired[str]
    line: NotRequired[int]


class Usage(TypedDict):
    inputTokens: int
    outputTokens: int
    costUsd: float | None


class Summary(TypedDict):
    id: str
    status: Literal["queued", "running", "paused", "completed", "failed", "cancelled"]
    reason: str | None
    simulated: bool
    result: Any
    error: Error | None
    tasks: dict[str, int]
    rows: dict[str, int]
    usage: Usage
    savings: dict[str, float]
    cachedShare: float


class Report(TypedDict):
    summary: Summary
    mapsRows: bool
    notices: list[str]


class RowResult(TypedDict):
    """A row that has not run has the error `NotRun`. An erased one has `Erased`, and an empty input."""

    row: int
    sourceRow: NotRequired[int]
    input: dict[str, Any]
    result: NotRequired[Any]
    error: NotRequired[Error]
    corrected: NotRequired[list[str]]
    original: NotRequired[Any]
    distilled: NotRequired[bool]


class FieldScore(TypedDict):
    scored: int
    correct: int
    accuracy: float | None
    interval: list[float] | None
    macroF1: float | None
    classes: list[dict[str, Any]]
    confusions: list[dict[str, Any]]


class Score(TypedDict):
    id: str
    rows: dict[str, int]
    fields: dict[str, FieldScore]
    costPerThousandRowsUsd: float | None
    warnings: list[str]
