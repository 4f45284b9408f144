"""Times `draftfit report` beside a notebook of polars and statsmodels, each as a whole process.

Prints the table of docs/performance.md, and exits with 1 if a target is missed.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# A child's peak memory starts from its parent's, so this script imports and reads nothing large.
COUNT_ROWS = """
import json, sys
print(sum(config["observations"] for config in json.load(open(sys.argv[1]))["configs"]))
"""
SCRIPTS = Path(__file__).resolve().parent
MIB = 1 << 20

Command = list[str | Path]

# An input with its file and its rows, the simpler one with its file, and the target for the ratio.
SHAPES = [
    ("A million rows", "1000000-rows.csv", 1_000_000, "100,000", "100000-rows.csv", 12),
    ("2,000 files of 100 rows", "2000-files", 200_000, "200", "200-files", 12),
    ("40 million log lines", "40000000-lines.log", 40_000, "4 million", "4000000-lines.log", 12),
    ("300 configs of 20 prompts", "300-configs-20.csv", 6000, "30", "30-configs-20.csv", 12),
    ("400 pods for a week", "400-pods.csv", 403_200, "100", "100-pods.csv", 5),
    ("30 configs of 500 prompts", "30-configs-500.csv", 15_000, "501", "30-configs-501.csv", 2),
    ("2,000 workloads of 5 prompts", "2000-workloads.csv", 40_000, "5", "40000-rows.csv", 10),
    ("128 loads of 400 prompts", "128-loads.csv", 102_400, "one", "102400-rows.csv", 10),
]


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.mebibytes:,.0f} MiB"


@dataclass(frozen=True)
class Result:
    input: str
    ours: Cost
    against: str
    theirs: Cost
    most: float
    most_mebibytes: float = float("inf")

    def ratio(self) -> float:
        return self.ours.seconds / self.theirs.seconds

    def is_met(self) -> bool:
        return self.ratio() <= self.most and self.ours.mebibytes <= self.most_mebibytes

    def __str__(self) -> str:
        against = f"{self.against}: {self.theirs}"
        return f"| {self.input} | {self.ours} | {against} | {self.ratio():.2f}× |"


def run(command: Command) -> Cost:
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MIB)


class Benchmark:
    def __init__(self, draftfit: Path, folder: Path, repeats: int) -> None:
        self.draftfit, self.folder, self.repeats = draftfit, folder, repeats

    def report(self, name: str) -> Command:
        return [self.draftfit, "report", self.folder / name, "-o", self.folder / "report"]

    def in_turns(self, *commands: Command) -> list[Cost]:
        """The median time and the highest peak of each. Turns share out the machine's moods."""
        turns = [[run(command) for command in commands] for _ in range(self.repeats + 1)][1:]
        return [
            Cost(statistics.median(it.seconds for it in costs), max(it.mebibytes for it in costs))
            for costs in zip(*turns, strict=True)
        ]

    def check_rows(self, expected: int) -> None:
        """A quick run that left rows out would prove nothing."""
        report = self.folder / "report" / "report.json"
        found = int(subprocess.check_output([sys.executable, "-c", COUNT_ROWS, report]))
        if found != expected:
            sys.exit(f"the report holds {found} observations, not {expected}")

    def against_the_notebook(self) -> Iterator[Result]:
        for what, name, rows, most in [
            ("10,000 rows, plain CSV", "10000-rows.csv", 10_000, 0.5),
            ("A million rows, plain CSV", "1000000-rows.csv", 1_000_000, 0.4),
            ("A million rows as a gateway logs them", "gateway.csv", 1_000_000, 1),
            ("The same with sessions", "sessions.csv", 1_000_000, 1),
            ("That as Parquet", "sessions.parquet", 1_000_000, 1),
            ("That as JSON Lines", "sessions.jsonl", 1_000_000, 1),
        ]:
            script, figure = SCRIPTS / "benchmark_notebook.py", self.folder / "figure.svg"
            notebook: Command = [sys.executable, script, self.folder / name, figure]
            theirs, ours = self.in_turns(notebook, self.report(name))
            self.check_rows(rows)
            yield Result(what, ours, "the notebook", theirs, most, most_mebibytes=500)

    def against_a_simpler_input(self) -> Iterator[Result]:
        for what, name, rows, against, other, most in SHAPES:
            theirs, ours = self.in_turns(self.report(other), self.report(name))
            self.check_rows(rows)
            yield Result(what, ours, against, theirs, most)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draftfit", type=Path, default=Path("target/release/draftfit"))
    parser.add_argument("--repeats", type=int, default=5, help="timed runs of each command")
    arguments = parser.parse_args()
    if not arguments.draftfit.is_file():
        sys.exit(f"{arguments.draftfit} is missing; run `cargo build --release` first")
    with tempfile.TemporaryDirectory() as folder:
        run([sys.executable, SCRIPTS / "benchmark_inputs.py", folder])
        benchmark = Benchmark(arguments.draftfit.resolve(), Path(folder), arguments.repeats)
        print("| Input | Time and peak memory | Against | Ratio of times |")
        print("| --- | --- | --- | --: |")
        missed = []
        for result in itertools.chain(
            benchmark.against_the_notebook(), benchmark.against_a_simpler_input()
        ):
            print(result, flush=True)
            if not result.is_met():
                missed.append(f"{result.input}: over {result.most}× or its cap on memory")
    sys.exit("\n".join(missed) or None)


if __name__ == "__main__":
    main()
