import io
import json

import numpy as np
import polars as pl
import pytest

from tests.support.tables import cloud

TP, FP = "true_positive", "false_positive"
READERS = {"csv": pl.read_csv, "jsonl": pl.read_ndjson, "parquet": pl.read_parquet}


def exported(api, session, **query):
    return api.call("GET", f"{session}/export", **query).data


@pytest.mark.parametrize("file_format", READERS)
def test_an_export_holds_every_row_with_its_cases_label(embedded, file_format):
    frame = pl.concat([cloud(), cloud()[:1]]).with_columns(score=pl.lit("theirs"))
    session = embedded.start(frame)
    embedded.label(session, 1, TP, note="twice")
    embedded.label(session, 2, FP)

    def read(**query):
        data = exported(embedded, session, format=file_format, **query)
        return READERS[file_format](
            io.BytesIO(data), **({} if file_format == "parquet" else {"infer_schema_length": None})
        )

    whole = read()
    assert whole["rank"].to_list() == list(range(1, 302))
    assert whole["score"].is_sorted(descending=True)
    assert whole.sort(pl.col("row_id").cast(int))["x0"].equals(frame["x0"])
    assert whole["input_score"][0] == "theirs"
    hits = read(label=TP).select(pl.col("row_id").cast(int), "note")
    assert hits.rows() == [(1, "twice"), (301, "twice")]
    queue = read(label="unlabelled").select(pl.col("row_id").cast(str), "score")
    assert queue.rows()[:30] == embedded.ranking(session)


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(embedded):
    texts = ["=HYPERLINK(1)", "+1+1", "-2+3", "@x", "plain"]
    session = embedded.start(pl.DataFrame({"=cmd": texts, "amount": [-4.5, 1.5, 2.5, 3.5, 9.5]}))
    embedded.label(session, 1, TP, note=" =1+1", reviewer="\t=2")
    table = pl.read_csv(exported(embedded, session)).sort("row_id")
    assert table["'=cmd"].to_list() == [*(f"'{text}" for text in texts[:4]), "plain"]
    assert (table["amount"][0], table["note"][0], table["reviewer"][0]) == (-4.5, "' =1+1", "'\t=2")
    assert json.loads(exported(embedded, session, format="jsonl", label=TP))["=cmd"] == texts[0]
    assert exported(embedded, session, label=FP).count(b"\n") == 1


def test_stats_tell_whether_reviews_still_pay(embedded):
    session = embedded.start(cloud())
    assert embedded.get(f"{session}/stats")["recent_hit_rate"] is None
    for row, label in enumerate([TP, FP, TP, "skip", FP, FP], 1):
        embedded.label(session, row, label)
    stats = embedded.get(f"{session}/stats")
    assert [point["found"] for point in stats["curve"]] == [1, 1, 2, 2, 2]
    wanted = {
        "reviews": 5,
        "found": 2,
        "recent_hit_rate": 0.4,
        "reviews_since_last_hit": 2,
        "remaining": 294,
    }
    assert wanted.items() <= stats.items()

    values = cloud().to_numpy()
    rows = ((values - values.mean(axis=0)) / values.std(axis=0))[[0, 1, 2, 4, 5]]
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    assert stats["effort"] == pytest.approx(
        (1 - (units[1:] * units[:-1]).sum(axis=1)).sum(), rel=1e-4
    )
