"""Generated tables."""

import io

import numpy as np
import polars as pl

from oddsift_core.tables import ReadOptions, read_table
from tests.support.client import as_file


def cloud(rows=300, columns=4, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns)).round(4)
    return pl.DataFrame(values, schema=[f"x{number}" for number in range(columns)])


def table_of(content, **options):
    return read_table(io.BytesIO(as_file(content)), ReadOptions(**options))


def invoices(rows=4000, seed=0, planted=8):
    """Return an invoice export, and the rows planted as odd amounts and as odd combinations."""
    rng = np.random.default_rng(seed)
    weights = 1 / np.arange(3, 43)
    vendor = rng.choice(40, rows, p=weights / weights.sum())
    level = rng.permutation(np.geomspace(30, 20_000, 40))
    amount = level[vendor] * rng.lognormal(0, 0.2, rows)
    categories = np.array(["office", "travel", "software", "freight", "repairs", "catering"])
    category = vendor % 6
    odd_amounts, odd_pairs = rng.choice(np.flatnonzero(vendor < 20), (2, planted), replace=False)
    amount[odd_amounts] *= np.where(amount[odd_amounts] > 800, 1 / 8, 8)
    category[odd_pairs] = (category[odd_pairs] + rng.integers(1, 6, planted)) % 6
    frame = pl.DataFrame(
        {
            "invoice_id": [f"INV-{number:06}" for number in range(rows)],
            "line": np.arange(1, rows + 1),
            "issued": np.datetime64("2024-01-01") + np.sort(rng.integers(0, 365, rows)),
            "vendor": [f"Vendor {number}" for number in vendor],
            "category": categories[category],
            "payment": rng.choice(["card", "transfer", "cheque"], rows, p=[0.5, 0.4, 0.1]),
            "amount": amount.round(2),
            "items": rng.poisson(3, rows) + 1,
            "memo": [
                f"Order for team {n} as agreed on the phone" for n in rng.integers(9999, size=rows)
            ],
        }
    )
    return frame, set(odd_amounts.tolist()), set(odd_pairs.tolist())


def readings(days=35, minutes=30, seed=0, start="2025-01-06"):
    """A load with a daily and a weekly pattern, a slow rise, and noise of 1."""
    steps = np.arange(days * 24 * 60 // minutes)
    day = steps * minutes / 1440
    load = 100 + 30 * np.sin(2 * np.pi * day) - 25 * (day % 7 >= 5) + 0.5 * day
    times = np.datetime64(start, "ms") + steps * np.timedelta64(minutes, "m")
    noise = np.random.default_rng(seed).normal(size=len(steps))
    return pl.DataFrame({"at": times, "load": (load + noise).round(2)})


def shifted(frame, column, rows, by):
    values = frame[column].to_numpy().copy()
    values[rows] += by
    return frame.with_columns(pl.Series(column, values))


def with_kinds(rows=1500, sizes=(40, 12, 5, 2), seed=0):
    """A cloud with tight clumps far from it, and each row's kind. An ordinary row's is None."""
    rng = np.random.default_rng(seed)
    values, kinds = rng.normal(size=(rows, 6)), np.full(rows, None)
    chosen = np.split(rng.permutation(rows), np.cumsum(sizes))
    for number, own in enumerate(chosen[:-1]):
        values[own] *= 0.4
        values[own, number] += 14 - 2 * number
        kinds[own] = f"high x{number}"
    return pl.DataFrame(values.round(3), schema=[f"x{n}" for n in range(6)]), kinds
