"""What `report` and `compare` return. All of it is held in memory, so no file outlives a call."""

from __future__ import annotations

import html
import json
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from . import _frames, _program, _tables
from ._program import DraftfitError, Outcome

FRAME_STYLE = "width: 100%; height: 860px; border: 0; resize: vertical"


class Figure(str):
    """The text of an SVG file, which Jupyter draws."""

    def _repr_svg_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return f"<draftfit.Figure: {len(self):,} characters of SVG>"


class Report:
    """A finished report. Jupyter shows its page, and `print` shows its answers."""

    def __init__(self, files: Mapping[str, str], outcome: Outcome, library: _frames.Library | None) -> None:
        self._files = files
        self._outcome = outcome
        self._library = library

    @property
    def csv(self) -> str:
        """Every estimate, as `--print csv` gives it."""
        return self._outcome.output

    @cached_property
    def estimates(self) -> Any:
        """Every estimate, in a DataFrame of the kind that was given. After paths, pandas comes before polars."""
        return self._frame(_tables.estimates(self.csv), _tables.ESTIMATE_TYPES)

    @cached_property
    def curve(self) -> Any:
        """The points of `along`, in a DataFrame with a row for each."""
        if not self.json["along"]:
            raise DraftfitError("this report has no curve; name its setting with `along=`")
        points = [point for curve in self.json["along"] for point in _tables.points(curve)]
        return self._frame(points, _tables.POINT_TYPES)

    def _frame(self, records: list[dict[str, Any]], types: Mapping[str, type]) -> Any:
        return _frames.of_records(records, types, self._library or _frames.installed())

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """Each figure, by the name of its file without `.svg`."""
        paths = ((PurePosixPath(path), text) for path, text in self._files.items())
        return {path.stem: Figure(text) for path, text in paths if path.suffix == ".svg"}

    @cached_property
    def json(self) -> dict[str, Any]:
        """All of `report.json`."""
        whole: dict[str, Any] = json.loads(self._files["report.json"])
        return whole

    @property
    def html(self) -> str:
        """The page, which needs no other file."""
        return self._files["report.html"]

    @property
    def markdown(self) -> str:
        """`report.md`, which links to the figures that `write` saves."""
        return self._files["report.md"]

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Saves the report as `-o` does, and returns the path of its page."""
        target = Path(folder).expanduser()
        _program.run(["--place-files", str(target)], json.dumps(list(self._files.items())).encode())
        return target / "report.html"

    def __repr__(self) -> str:
        label = ["Simulated data: these figures were not measured on any model."] * self.json["simulated"]
        return "\n".join(label + [answer["text"] for answer in self.json["answers"]])

    def _repr_html_(self) -> str:
        # Without a base, a link to a section would load the notebook itself into the frame.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        # The sandbox keeps the page's styles and script away from the notebook.
        return (
            f'<iframe title="draftfit report" sandbox="allow-scripts allow-downloads" style="{FRAME_STYLE}" '
            f'srcdoc="{html.escape(page)}"></iframe>'
        )


class Comparison(Report):
    """A report that leads with a verdict."""

    @property
    def gate(self) -> str | None:
        """`pass`, `fail` or `inconclusive`; `None` without `gate=`."""
        outcome: str | None = self.json["gate"]
        return outcome

    @property
    def passed(self) -> bool:
        """Whether the command would exit with 0. An inconclusive gate has not passed, unless `on_inconclusive` says so."""
        if self.gate is None:
            raise DraftfitError("nothing was gated; give the loss that fails, as in `gate=0.02`")
        return self._outcome.code == 0

    @property
    def comment(self) -> str:
        """The pull-request comment, in Markdown."""
        return self._files["comment.md"]
