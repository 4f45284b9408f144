"""The keywords, which are the flags of the command line with `_` for `-`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, TypedDict

# A list for one of these is joined by commas. For any other, the flag is repeated.
JOINED = ("slo",)


class ReportOptions(TypedDict, total=False):
    along: str | None
    base: str | None
    by: str | Sequence[str] | None
    campaign: str | os.PathLike[str] | None
    cluster: str | None
    column: str | Sequence[str] | Mapping[str, str] | None
    confidence: float | str | None
    group: str | Sequence[str] | None
    path: str | None
    resamples: int | None
    run_noise: float | str | None
    seed: int | None
    slo: str | Sequence[str] | None
    strict: bool
    templates: str | os.PathLike[str] | None
    traffic: object
    where: str | Sequence[str] | Mapping[str, object] | None


class CompareOptions(ReportOptions, total=False):
    gate: float | str | None
    metric: str | Sequence[str] | None
    on_inconclusive: Literal["pass", "fail"] | None


def values(value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{key}={','.join(values(inner))}" for key, inner in value.items()]
    if isinstance(value, (str, os.PathLike)):
        return [os.fspath(value)]
    if isinstance(value, Iterable):
        return [str(item) for item in value]
    return [str(value)]


def flags(options: Mapping[str, object]) -> Iterator[str]:
    for keyword, value in options.items():
        flag = "--" + keyword.replace("_", "-")
        if keyword in ("output", "print"):
            raise TypeError(
                f"there is no keyword `{keyword}`; the result has `.write(folder)`, `.csv` and `.json`"
            )
        # numpy has a bool of its own.
        if type(value).__name__ in ("bool", "bool_"):
            yield from [flag] if value else []
        elif value is not None:
            texts = [",".join(values(value))] if keyword in JOINED else values(value)
            # After `=`, a value that starts with a dash cannot be taken for a flag.
            yield from (f"{flag}={text}" for text in texts)
