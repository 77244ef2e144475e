import datetime as dt
import subprocess
import sys
from decimal import Decimal

import httpx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import TOKEN, TRIAGE

from taskyard import TaskyardError

ECHO = "await mapRows((row) => ({ seen: JSON.stringify(row) }))"
BIG = 2**63 - 1


def test_a_pandas_frame_reaches_the_script_unharmed_and_comes_back_with_its_index_and_types(yard):
    frame = pd.DataFrame(
        {
            "big": pd.array([BIG, None], dtype="Int64"),
            "hours": [1.5, np.nan],
            "at": pd.to_datetime(["2024-01-31 09:30", None]).tz_localize("Europe/Paris"),
            "kind": pd.Categorical(["a\u2028b", None]),
            "tags": [np.array([1, 2]), [Decimal("1.10"), np.inf]],
            7: [1.2345678901234567e19, 0],
        },
        index=pd.Index(["T-2", "T-2"], name="ticket"),
    )
    out = yard.run(ECHO, frame, progress=False).to_pandas()

    assert out["result.seen"].tolist() == [
        '{"7":12345678901234567000,"ticket":"T-2","big":"9223372036854775807","hours":1.5,'
        '"at":"2024-01-31T09:30:00+01:00","kind":"a\u2028b","tags":[1,2]}',
        '{"7":0,"ticket":"T-2","big":null,"hours":null,"at":null,"kind":null,"tags":["1.10","inf"]}',
    ]
    pd.testing.assert_frame_equal(out.iloc[:, :6], frame)


def test_a_polars_frame_reaches_the_script_unharmed_and_comes_back_with_its_types(yard):
    frame = pl.DataFrame(
        {
            "big": [BIG, None],
            "x": [float("nan"), 2.0],
            "day": [dt.date(2024, 1, 31), None],
            "s": [{"a": 1}] * 2,
        }
    )
    out = yard.run(ECHO, frame, progress=False).to_polars()

    assert out["result.seen"].to_list() == [
        '{"big":"9223372036854775807","x":null,"day":"2024-01-31","s":{"a":1}}',
        '{"big":null,"x":2,"day":null,"s":{"a":1}}',
    ]
    assert out.select(frame.columns).equals(frame)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_random_sample_is_matched_to_its_own_rows(yard, library):
    frame = library.DataFrame({"n": range(100), "private": ["x"] * 100})
    run = yard.run(
        "await mapRows(({ n }) => n * 2)", frame, limit=5, random=True, columns=["n"], progress=False
    )
    out = getattr(run, f"to_{library.__name__}")()

    assert len(out) == 5
    assert list(out["n"]) != [0, 1, 2, 3, 4]
    assert list(out["result"]) == [n * 2 for n in out["n"]]
    assert list(out["private"]) == ["x"] * 5
    assert list(out["taskyard.sourceRow"]) == [n + 1 for n in out["n"]]


def test_changing_the_frame_during_the_run_moves_no_result(yard):
    frame = pd.DataFrame({"n": [1, 2, 3]}, index=[10, 20, 30])
    run = yard.start("await mapRows(({ n }) => n)", frame)
    frame.iloc[:, 0] = [3, 2, 1]

    assert run.wait(progress=False).to_pandas()["result"].to_dict() == {10: 1, 20: 2, 30: 3}


def test_an_id_that_was_used_for_other_rows_is_not_joined_to_this_frame(yard):
    frame = pd.DataFrame({"text": ["It crashes", "How?"]}, index=[5, 6])
    yard.run(TRIAGE, frame, id="taken:1", progress=False)

    assert yard.run(TRIAGE, frame, id="taken:1", progress=False).to_pandas().index.tolist() == [5, 6]
    with pytest.raises(TaskyardError, match="on other rows"):
        yard.run(TRIAGE, frame[::-1], id="taken:1", progress=False).to_pandas()


def test_results_of_any_shape_and_failures_get_the_columns_of_an_export(yard):
    values = [
        {"count": 1, "mixed": 1, "list": [], "map": {"a": 1}},
        {"count": 2, "mixed": ["x"], "list": ["a"], "map": {"b": "c"}},
        None,
    ]
    script = "await mapRows(({ value }) => { if (!value) throw new Error('none'); return value })"
    run = yard.run(script, [{"value": each, "result.count": "mine"} for each in values], progress=False)
    pandas, polars = run.to_pandas(), run.to_polars()

    assert polars.drop("value").to_dict(as_series=False) == {
        "result.count": ["mine"] * 3,
        "result.count (2)": [1, 2, None],
        "result.mixed": ["1", '["x"]', None],
        "result.list": [[], ["a"], None],
        "result.map": [{"a": 1, "b": None}, {"a": None, "b": "c"}, None],
        "taskyard.status": ["succeeded", "succeeded", "failed"],
        "taskyard.error": [None, None, "Error: none"],
    }
    assert pandas.columns.tolist() == polars.columns
    assert pandas["result.count (2)"].dtype == "Int64"
    assert pandas["result.mixed"].tolist() == [1, ["x"], None]


def test_a_corrected_row_is_marked_as_in_an_export(yard, url):
    run = yard.run("await mapRows(() => ({ size: 1 }))", [{"n": 1}, {"n": 2}], progress=False)
    path, headers = f"{url}/api/runs/{run.id}/rows/1/correction", {"authorization": f"Bearer {TOKEN}"}
    httpx.post(path, json={"set": {"size": 2}}, headers=headers).raise_for_status()

    assert run.to_polars().drop("n", "taskyard.status", "taskyard.error").to_dict(as_series=False) == {
        "result.size": [2, 1],
        "taskyard.corrected": ["size", None],
        "taskyard.original": [{"size": 1}, None],
    }


@pytest.mark.parametrize("library", [pd, pl])
def test_an_empty_frame_gives_an_empty_frame(yard, library):
    run = yard.run(TRIAGE, library.DataFrame({"text": ["a"]})[:0], progress=False)
    assert getattr(run, f"to_{library.__name__}")().shape == (0, 3)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"a": 1}, {"a": b"x"}], 'Row 2, column "a": a bytes'),
        (pd.Series(["a"]), "Row 1 is a str"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), '2 columns called "a"'),
        (pl.LazyFrame({"a": [1]}), "collect"),
    ],
)
def test_rows_that_cannot_be_sent_are_refused_by_name(yard, rows, message):
    with pytest.raises((TypeError, ValueError), match=message):
        yard.start(ECHO, rows)


def test_the_extras_are_not_imported_unasked():
    code = "import sys, taskyard; print({'pandas', 'polars', 'numpy', 'langchain'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("library", [pd, pl])
def test_an_erased_row_keeps_its_place_and_has_the_status_of_an_export(yard, url, library, capsys):
    secret = f"Erase me from {library.__name__}"
    run = yard.run(TRIAGE, library.DataFrame({"text": ["How?", secret, "It crashes"]}), progress=False)
    headers = {"authorization": f"Bearer {TOKEN}"}
    where = {"column": "text", "value": secret}
    httpx.post(f"{url}/api/forget", json=where, headers=headers).raise_for_status()

    for each in run, yard.get(run.id), run.retry():
        out = getattr(each.wait(), f"to_{library.__name__}")()
        assert list(out["taskyard.status"]) == ["succeeded", "erased", "succeeded"]
        assert list(out["result.category"])[::2] == ["question", "bug"]
        assert secret not in str(each.results())
        assert "3/3" in capsys.readouterr().err
