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
    if library_of(frame) == "pandas":
        return save_pandas(frame, stem)
    import polars

    path = stem.with_suffix(".parquet")
    try:
        frame.lazy().sink_parquet(path, compression="uncompressed", statistics=False)
    except polars.exceptions.PolarsError as cause:
        raise DraftfitError(f"the DataFrame cannot be saved as a table: {cause}") from cause
    return path


def save_pandas(frame: Any, stem: Path) -> Path:
    if frame.empty:
        raise DraftfitError("the DataFrame is empty")
    if frame.columns.nlevels > 1 or frame.columns.has_duplicates:
        raise DraftfitError("each column of the DataFrame needs one name of its own, such as `rounds`")
    # A named index, as `set_index` and `groupby` leave it, is data.
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = (frame.reset_index(level=levels) if levels else frame).rename(columns=str)
    return save_parquet(frame, stem) if find_spec("pyarrow") else save_json_lines(frame, stem)


def save_parquet(frame: Any, stem: Path) -> Path:
    import pyarrow
    import pyarrow.parquet

    def column(values: Any) -> Any:
        try:
            return pyarrow.array(values, from_pandas=True)
        except (ValueError, TypeError, OverflowError, NotImplementedError):
            # Mixed types are read as their text, as they would be from a CSV file.
            cells = zip(values, values.isna())
            texts = [None if is_missing else str(cell).encode(errors="replace") for cell, is_missing in cells]
            return pyarrow.array(texts, pyarrow.string())

    path = stem.with_suffix(".parquet")
    table = pyarrow.table({name: column(values) for name, values in frame.items()})
    pyarrow.parquet.write_table(table, path, compression="none", write_statistics=False)
    return path


def save_json_lines(frame: Any, stem: Path) -> Path:
    """Slower than Parquet, but pandas writes it unaided, and it holds lists."""
    for name in frame.select_dtypes("timedelta"):
        raise DraftfitError(f"`{name}` holds durations; install pyarrow, or use `.dt.total_seconds()`")
    # A column of ids with a gap holds floats, and `1.0` would not pair with `1`.
    whole = {name: values.convert_dtypes() for name, values in frame.select_dtypes("floating").items()}
    path = stem.with_suffix(".jsonl")
    frame.assign(**whole).to_json(
        path, orient="records", lines=True, double_precision=15, date_format="iso", default_handler=str
    )
    return path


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
