"""Speculative-decoding acceptance with error bars that hold.

This package runs the `draftfit` program that came with it, and computes nothing itself.

    report = draftfit.report(frame, along="checkpoint")
    report.estimates
    draftfit.compare(main, candidate, gate=0.02).passed
"""

from ._api import compare, report
from ._program import DraftfitError, DraftfitWarning
from ._results import Comparison, Figure, Report

__all__ = [
    "Comparison",
    "DraftfitError",
    "DraftfitWarning",
    "Figure",
    "Report",
    "compare",
    "report",
]
