"""Times `draftfit report` beside pandas and statsmodels, each as a whole process.

Prints the table of docs/performance.md, and exits with 1 if a target is missed.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# A child's peak memory starts from its parent's, so this script imports nothing large.
SCRIPTS = Path(__file__).resolve().parent
MIB = 1 << 20

Command = list[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.mebibytes:,.0f} MiB"


@dataclass(frozen=True)
class Result:
    measure: str
    measured: str
    figure: str
    target: str = ""
    is_met: bool = True

    def __str__(self) -> str:
        target = self.target + ("" if self.is_met else ": **missed**")
        return f"| {self.measure} | {self.measured} | {self.figure} | {target} |"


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
        report = json.loads((self.folder / "report" / "report.json").read_text())
        found = sum(config["observations"] for config in report["configs"])
        if found != expected:
            sys.exit(f"the report holds {found} observations, not {expected}")

    def against_pandas(self) -> Iterator[Result]:
        peak = page = 0.0
        for measure, name, call, most in [
            ("JSON Lines", "1000000-rows.jsonl", "read_json(sys.argv[1], lines=True)", 0.5),
            ("CSV", "1000000-rows.csv", "read_csv(sys.argv[1])", None),
            ("CSV with its rows shuffled", "shuffled.csv", "read_csv(sys.argv[1])", None),
            ("CSV with request ids and times", "served.csv", "read_csv(sys.argv[1])", None),
        ]:
            load = f"import sys, pandas; pandas.{call}"
            pandas: Command = [sys.executable, "-c", load, self.folder / name]
            theirs, ours = self.in_turns(pandas, self.report(name))
            self.check_rows(1_000_000)
            ratio = ours.seconds / theirs.seconds
            if name.startswith("1000000"):
                peak = max(peak, ours.mebibytes)
                page = max(page, (self.folder / "report" / "report.html").stat().st_size / MIB)
            target = f"at most {most}×" if most else "none"
            measured = f"{ours}; pandas {theirs}"
            yield Result(measure, measured, f"{ratio:.2f}×", target, not most or ratio <= most)
        yield Result("Peak memory", "the first two", f"{peak:.0f} MiB", "at most 400", peak <= 400)
        yield Result("`report.html`", "the first two", f"{page:.2f} MiB", "at most 2", page <= 2)

    def against_release(self, release: Path) -> Iterator[Result]:
        command = self.report("1000000-rows.csv")
        theirs, ours = self.in_turns([release, *command[1:]], command)
        self.check_rows(1_000_000)
        ratio = ours.seconds / theirs.seconds
        measured = f"{ours}; 0.1 {theirs}"
        yield Result("CSV, against 0.1", measured, f"{ratio:.2f}×", "at most 1.3×", ratio <= 1.3)

    def parquet(self) -> Iterator[Result]:
        csv, ours = self.in_turns(*map(self.report, ["1000000-rows.csv", "1000000-rows.parquet"]))
        self.check_rows(1_000_000)
        ratio = ours.seconds / csv.seconds
        measured = f"{ours}; CSV {csv}"
        yield Result("Parquet, against CSV", measured, f"{ratio:.2f}×", "at most 1×", ratio <= 1)

    def against_statsmodels(self) -> Iterator[Result]:
        name = "10000-rows.csv"
        theirs = run([sys.executable, SCRIPTS / "benchmark_refits.py", self.folder / name])
        (ours,) = self.in_turns(self.report(name))
        self.check_rows(10_000)
        ratio = theirs.seconds / ours.seconds
        measured = f"{ours}; statsmodels {theirs}"
        figure = f"{ratio:,.0f}× faster"
        yield Result("10,000 requests", measured, figure, "at least 100×", ratio >= 100)

    def scaling(self) -> Iterator[Result]:
        for measure, pattern, count, rows in [
            ("rows", "{}-rows.csv", 100_000, 1_000_000),
            ("files of 100 rows", "{}-files", 200, 200_000),
            ("configs of 100 prompts", "{}-configs-100.csv", 8, 8000),
            ("configs of 5,000 prompts", "{}-configs-5000.csv", 8, 400_000),
            ("log lines", "{}-lines.log", 4_000_000, 40_000),
        ]:
            names = [pattern.format(count), pattern.format(10 * count)]
            small, large = self.in_turns(*map(self.report, names))
            self.check_rows(rows)
            ratios = large.seconds / small.seconds, large.mebibytes / small.mebibytes
            yield Result(
                f"{count:,} to {10 * count:,} {measure}",
                f"{small} to {large}",
                "{:.1f}× time, {:.1f}× memory".format(*ratios),
                "at most 12×",
                max(ratios) <= 12,
            )

    def grids(self) -> Iterator[Result]:
        for measure, name, rows in [
            ("128 batch sizes of 400 prompts", "128-loads.csv", 102_400),
            ("2,000 workloads", "2000-workloads.csv", 100_000),
        ]:
            plain, grid = self.in_turns(self.report(f"{rows}-rows.csv"), self.report(name))
            self.check_rows(rows)
            ratios = grid.seconds / plain.seconds, grid.mebibytes / plain.mebibytes
            yield Result(
                measure,
                f"{grid}; a plain table {plain}",
                "{:.1f}× time, {:.1f}× memory".format(*ratios),
                "at most 10×",
                max(ratios) <= 10,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draftfit", type=Path, default=Path("target/release/draftfit"))
    parser.add_argument("--release", type=Path, required=True, help="a build of release 0.1")
    parser.add_argument("--repeats", type=int, default=5, help="timed runs of each command")
    arguments = parser.parse_args()
    if not arguments.draftfit.is_file():
        sys.exit(f"{arguments.draftfit} is missing; run `cargo build --release` first")
    with tempfile.TemporaryDirectory() as folder:
        run([sys.executable, SCRIPTS / "benchmark_inputs.py", folder])
        benchmark = Benchmark(arguments.draftfit.resolve(), Path(folder), arguments.repeats)
        print("| Measure | Time and peak memory | Result | Target |\n| --- | --- | --- | --- |")
        all_met = True
        for result in itertools.chain(
            benchmark.against_release(arguments.release.resolve()),
            benchmark.parquet(),
            benchmark.against_pandas(),
            benchmark.against_statsmodels(),
            benchmark.scaling(),
            benchmark.grids(),
        ):
            print(result, flush=True)
            all_met &= result.is_met
    sys.exit(0 if all_met else 1)


if __name__ == "__main__":
    main()
