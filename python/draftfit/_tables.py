"""The report's two tables, as records."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Mapping
from typing import Any

ESTIMATE_TYPES: dict[str, type] = {
    "config": str,
    "group": str,
    "workload": str,
    "quantity": str,
    "value": float,
    "low": float,
    "high": float,
    "units": int,
    "method": str,
}

POINT_ESTIMATES = ("tokens_per_round", "speedup", "of_best")
# The ending of each column, by the key of an estimate.
ENDINGS = {"value": "", "low": "_low", "high": "_high"}
POINT_TYPES: dict[str, type] = {
    "series": str,
    "group": str,
    "config": str,
    "at": float,
    **{name + ending: float for name in POINT_ESTIMATES for ending in ENDINGS.values()},
    "best": bool,
    "tied_for_best": bool,
    "drop": bool,
}

# The program puts an apostrophe before a name that a spreadsheet would run as a formula.
APOSTROPHE = re.compile(r"^'(?=\s*[=+\-@])")


def estimates(table: str) -> list[dict[str, Any]]:
    return [
        {name: ESTIMATE_TYPES[name](APOSTROPHE.sub("", cell)) if cell else None for name, cell in row.items()}
        for row in csv.DictReader(io.StringIO(table))
    ]


def points(curve: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "series": curve["series"],
            **{key: point[key] for key in ("group", "config", "at", "tied_for_best")},
            **{
                name + ending: (point[name] or {}).get(key)
                for name in POINT_ESTIMATES
                for key, ending in ENDINGS.items()
            },
            "best": point["at"] == curve["best"],
            "drop": point["at"] in curve["drops"],
        }
        for point in curve["points"]
    ]
