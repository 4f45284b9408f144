"""Times `draftfit.report` on a DataFrame of a million rows, beside the command line on its file.

Needs the wheel to be installed. Exits with 1 if the target is missed.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import draftfit
import pandas
import polars

MOST = 1.3
REPEATS = 5


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ratio(name: str, frame: object, table: Path) -> float:
    program = Path(sys.executable).with_name("draftfit")
    command: list[str | Path] = [program, "report", table, "-o", table.with_name("report")]
    turns = [
        (
            seconds(lambda: draftfit.report(frame).estimates),
            seconds(lambda: subprocess.run(command, check=True, capture_output=True)),
        )
        for _ in range(REPEATS + 1)
    ]
    ours, theirs = (statistics.median(times[1:]) for times in zip(*turns))
    print(f"| {name} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f}× |", flush=True)
    return float(ours / theirs)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [sys.executable, Path(__file__).with_name("benchmark_inputs.py"), folder], check=True
        )
        print(
            "| DataFrame | From Python | The command line | Ratio of times |\n| --- | --: | --: | --: |"
        )
        ratios = []
        for what, name in [("plain", "1000000-rows.csv"), ("gateway", "gateway.csv")]:
            table = Path(folder) / name
            ratios.append(ratio(f"polars, {what}", polars.read_csv(table), table))
            ratios.append(ratio(f"pandas, {what}", pandas.read_csv(table), table))
    sys.exit(f"over {MOST}× the command line's time" if max(ratios) > MOST else None)


if __name__ == "__main__":
    main()
