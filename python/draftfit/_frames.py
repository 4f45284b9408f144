"""DataFrames, on their way to the program and back. pandas and polars are imported only here, and only on use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from ._program import DraftfitError

Library = Literal["pandas", "polars"]


def library_of(value: object) -> Library | None:
    """Goes by the names of its classes, so that asking imports nothing."""
    for kind in type(value).__mro__:
        if kind.__name__ in ("DataFrame", "LazyFrame"):
            if kind.__module__.startswith("pandas"):
                return "pandas"
            if kind.__module__.startswith("polars"):
                return "polars"
    return None


def save(frame: Any, stem: Path) -> Path:
    """Writes a DataFrame where the program can read it, and returns the file."""
    parquet, csv = stem.with_suffix(".parquet"), stem.with_suffix(".csv")
    if library_of(frame) == "polars":
        frame.lazy().sink_parquet(parquet, compression="uncompressed", statistics=False)
        return parquet
    # A named index, as `set_index` and `groupby` leave it, is data.
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(level=levels) if levels else frame
    try:
        frame.to_parquet(parquet, engine="pyarrow", index=False, compression=None, write_statistics=False)
        return parquet
    except (ImportError, ValueError, TypeError, NotImplementedError):
        # CSV is several times slower, but needs no pyarrow and holds columns of mixed types.
        frame.to_csv(csv, index=False)
        return csv


def installed() -> Library:
    if find_spec("pandas"):
        return "pandas"
    if find_spec("polars"):
        return "polars"
    raise DraftfitError("a DataFrame needs pandas or polars; install one, or use `.csv` or `.json`")


def of_records(records: Sequence[Mapping[str, Any]], types: Mapping[str, type], library: Library) -> Any:
    """The types are stated, so that they are the same even where a column holds nothing."""
    if library == "polars":
        import polars

        return polars.DataFrame(records, schema=dict(types))
    import pandas

    frame = pandas.DataFrame(records, columns=list(types))
    return frame.astype({name: kind for name, kind in types.items() if kind is not str})
