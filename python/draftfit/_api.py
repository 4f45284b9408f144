"""`report` and `compare`."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from . import _frames, _options, _program
from ._results import Comparison, Report

if TYPE_CHECKING:
    from typing_extensions import Unpack

Result = TypeVar("Result", bound=Report)


def report(*inputs: object, **options: Unpack[_options.ReportOptions]) -> Report:
    """Analyses some results, as `draftfit report` does.

    An input is a pandas or polars DataFrame, a file or a folder, a list of those, or a dict that names each.
    The keywords are the flags: `along="checkpoint"`, `where=["workload=code"]`, `column={"rounds": "n_steps"}`.
    """
    return answer(Report, "report", inputs, options)


def compare(*inputs: object, **options: Unpack[_options.CompareOptions]) -> Comparison:
    """Compares each later input with the first, as `draftfit compare` does.

    Inputs and keywords are those of `report`, with `gate=0.02`, `metric` and `on_inconclusive`.
    A gate that fails raises nothing: look at `.passed`.
    """
    return answer(Comparison, "compare", inputs, options)


def named(inputs: Sequence[object]) -> Iterator[tuple[str | None, object]]:
    for item in inputs:
        if isinstance(item, Mapping):
            for name, inner in item.items():
                yield from ((str(name), source) for _, source in named([inner]))
        elif isinstance(item, (list, tuple)):
            yield from named(item)
        else:
            yield None, item


def frame_name(command: str, place: int, count: int) -> str:
    """A DataFrame with no `config` column is called after its file."""
    if count == 1:
        return "data"
    if command == "report":
        return f"frame{place + 1}"
    return "base" if place == 0 else "candidate" if count == 2 else f"candidate-{place}"


def as_path(source: object, stem: Path) -> str:
    if _frames.library_of(source):
        return str(_frames.save(source, stem))
    if isinstance(source, (str, os.PathLike)):
        return os.path.expanduser(os.fspath(source))
    raise TypeError(
        f"an input is a pandas or polars DataFrame or a path; this one is of type {type(source).__name__}"
    )


def answer(
    kind: type[Result], command: str, inputs: Sequence[object], options: Mapping[str, object]
) -> Result:
    sources = list(named(inputs))
    with tempfile.TemporaryDirectory(prefix="draftfit-") as name:
        scratch = Path(name)
        arguments = []
        for place, (label, source) in enumerate(sources):
            path = as_path(source, scratch / frame_name(command, place, len(sources)))
            arguments.append(path if label is None else f"{label}={path}")
        if _frames.library_of(options.get("traffic")):
            options = {**options, "traffic": as_path(options["traffic"], scratch / "traffic")}
        folder = scratch / "report"
        flags = [*_options.flags(options), "--print=csv", f"--output={folder}"]
        outcome = _program.run([command, *flags, "--", *arguments])
        # Read as bytes, so that line ends stay as the program wrote them.
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        files = {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in paths}
    outcome.warn(stacklevel=3)
    libraries = (_frames.library_of(source) for _, source in sources)
    return kind(files, outcome, next(filter(None, libraries), None))
