"""Finds the program, runs it, and turns what it says into exceptions and warnings."""

from __future__ import annotations

import functools
import subprocess
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

# The exit codes of a finished run: done or passed, failed the gate, and inconclusive.
FINISHED = (0, 1, 3)


class DraftfitError(Exception):
    """The input or an option is wrong. The message is that of the command line."""


class DraftfitWarning(UserWarning):
    """Some of the input was left out, or may have been misread."""


@dataclass(frozen=True)
class Outcome:
    code: int
    output: str
    messages: str

    def warn(self, stacklevel: int) -> None:
        for line in self.messages.splitlines():
            if line.startswith("warning: "):
                warnings.warn(line.partition(": ")[2], DraftfitWarning, stacklevel=stacklevel + 1)


@functools.lru_cache(maxsize=None)
def location() -> str:
    """Where the wheel put it. That need not be on the PATH of a notebook's kernel."""
    from importlib.metadata import files  # It takes longer to import than all the rest.

    for file in files("draftfit") or []:
        if file.name in ("draftfit", "draftfit.exe"):
            return str(file.locate())
    raise DraftfitError("the draftfit program is missing from this installation; install the wheel again")


def run(arguments: Sequence[str], standard_input: bytes = b"") -> Outcome:
    done = subprocess.run([location(), *arguments], input=standard_input, capture_output=True, check=False)
    outcome = Outcome(done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace"))
    if outcome.code not in FINISHED:
        # The usage line that may follow is that of the command line.
        message = outcome.messages.partition("\nUsage: ")[0].partition("\nFor more information")[0]
        message = message.replace("error: ", "", 1).strip()
        raise DraftfitError(message or f"draftfit was stopped, with code {outcome.code}")
    return outcome
