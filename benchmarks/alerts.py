"""How a default watch does on a folder of time series with known incidents.

The folder is as for `benchmarks.series`. A series' first 15%, and at most 750 rows, are uploaded,
and the rest appended 100 at a time. The score is that of NAB's standard profile (Lavin and Ahmad,
2015): 100 for an alert at the start of every incident and no other, and 0 for no alerts.
"""

import math
from pathlib import Path

import click
import polars as pl

from benchmarks.series import labelled_series
from benchmarks.support import markdown, server_on
from tests.support.client import Client

_FALSE_ALERT = 0.11


def watched(client: Client, frame: pl.DataFrame, windows: list[range], answers: bool) -> list[int]:
    """Return the rows that raised alerts. With `answers`, each gets its true verdict at once."""
    first_new = min(int(0.15 * frame.height), 750)
    session, judged = client.watch(frame[:first_new]), 0
    for start in range(first_new, frame.height, 100):
        client.append(session, frame[start : start + 100]).expect(201)
        for alert in client.alerts(session)[judged:] if answers else ():
            is_true = any(int(alert["raised_by"]) - 1 in window for window in windows)
            client.label(session, alert["row_id"], "true_positive" if is_true else "false_positive")
            judged += 1
    rows = [int(alert["raised_by"]) - 1 for alert in client.alerts(session)]
    client.delete(f"/v1/datasets/{client.get(session)['dataset_id']}", cascade=True)
    return rows


def points(alerts: list[int], windows: list[range]) -> float:
    total = 0.0
    for window in windows:
        if first := next((row for row in alerts if row in window), None):
            total += 1 + math.tanh(2.5 * (window.stop - first) / len(window)) / math.tanh(2.5)
    for row in (row for row in alerts if not any(row in window for window in windows)):
        lateness = [(row - each[-1]) / max(len(each) - 1, 1) for each in windows if each[-1] < row]
        total -= _FALSE_ALERT * (math.tanh(2.5 * lateness[-1]) if lateness else 1)
    return total


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    series = []
    for path, windows in labelled_series(folder).items():
        frame = pl.read_csv(path, try_parse_dates=True, infer_schema_length=None)
        inside = [frame["timestamp"].is_between(*window) for window in windows]
        series.append((frame, [range(i.arg_true()[0], i.arg_true()[-1] + 1) for i in inside]))
    lines = []
    with server_on("embedded", "--workers", 1) as server:
        for answers in (False, True):
            found = [(watched(server.client(), *each, answers), each[1]) for each in series]
            incidents = [any(row in own for row in rows) for rows, ws in found for own in ws]
            false = sum(not any(row in own for own in ws) for rows, ws in found for row in rows)
            score = 50 * sum(points(*each) for each in found) / len(incidents)
            lines.append(["sent back" if answers else "none", score, sum(incidents), false])
    print(markdown(["Verdicts", "Score", f"Incidents, of {len(incidents)}", "False alerts"], lines))


if __name__ == "__main__":
    main()
