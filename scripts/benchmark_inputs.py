"""Writes the simulated inputs of benchmark.py into a folder. It shares no code with draftfit."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

WORKLOADS = np.array(["chat", "code", "math", "summary", "translation"])
DEPTHS = [2, 3, 4, 6]

LOG_START = (
    "INFO 03-04 09:59:00 [core.py:1] Initializing a V1 LLM engine (v0.16.0) with config: "
    "model='simulated', speculative_config=SpeculativeConfig(method='ngram', num_spec_tokens=3)\n"
)
LOG_REQUEST = 'INFO:     127.0.0.1:40000 - "POST /v1/chat/completions HTTP/1.1" 200 OK\n'
LOG_LINES_AN_INTERVAL = 1000


def requests(prompts: int, depths: list[int]) -> pd.DataFrame:
    """Every prompt under one config for each depth, with acceptance falling in prompt length."""
    random = np.random.default_rng(0)
    workload = random.integers(len(WORKLOADS), size=prompts)
    length = np.exp2(random.uniform(6, 15, prompts)).astype(int)
    logit = 1 + 0.2 * workload - 0.08 * np.log2(length) + random.normal(0, 0.5, prompts)
    alpha = 1 / (1 + np.exp(-logit))
    ids = [f"p{number}" for number in range(prompts)]
    configs = []
    for index, depth in enumerate(depths):
        rounds = random.integers(20, 400, prompts)
        reaching, accepted = rounds, np.zeros(prompts, int)
        for _ in range(depth):
            reaching = random.binomial(reaching, alpha)
            accepted += reaching
        round_s = (0.02 + 0.002 * depth + 1e-7 * length) * random.lognormal(0, 0.03, prompts)
        columns = {
            "config": f"drafter{index // len(DEPTHS)}-k{depth}",
            "prompt": ids,
            "workload": WORKLOADS[workload],
            "depth": depth,
            "prompt_tokens": length,
            "output_tokens": 1 + rounds + accepted,
            "rounds": rounds,
            "drafted": rounds * depth,
            "accepted": accepted,
            "decode_s": (rounds * round_s).round(4),
            "simulated": True,
        }
        configs.append(pd.DataFrame(columns))
    return pd.concat(configs, ignore_index=True)


def load_sweep(loads: int, prompts: int) -> pd.DataFrame:
    """A baseline and a drafter at each batch size, all on the same prompts."""
    random = np.random.default_rng(0)
    drafted = requests(prompts, [3] * loads).assign(config="drafter")
    drafted["batch"] = np.repeat(np.arange(1, loads + 1), prompts)
    drafted["decode_s"] = (drafted.decode_s * (1 + drafted.batch / 40)).round(4)
    token_s = 0.02 * (1 + drafted.batch / 100) * random.lognormal(0, 0.03, len(drafted))
    baseline = drafted.assign(config="baseline", depth=0, rounds=0, drafted=0, accepted=0)
    baseline["decode_s"] = (baseline.output_tokens * token_s).round(4)
    return pd.concat([baseline, drafted], ignore_index=True)


def in_workloads(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """The same requests, with their prompts dealt out among so many workloads."""
    return table.assign(workload=[f"w{int(prompt[1:]) % count}" for prompt in table.prompt])


def as_served(table: pd.DataFrame) -> pd.DataFrame:
    """The same requests as a gateway logs them: no prompt ids, but an id and times for each."""
    random = np.random.default_rng(0)
    return table.drop(columns="prompt").assign(
        request_id=[f"req-{number:08x}" for number in random.permutation(len(table))],
        timestamp=pd.date_range("2026-03-04", periods=len(table), freq="s"),
        ttft_s=random.uniform(0.05, 1, len(table)).round(3),
    )


def write_files(table: pd.DataFrame, count: int, folder: Path) -> None:
    """The first hundred rows for each file, in the order of the prompts."""
    folder.mkdir(exist_ok=True)
    rows = table.sort_values("prompt", kind="stable")
    for index in range(count):
        rows[100 * index : 100 * (index + 1)].to_csv(folder / f"{index}.csv", index=False)


def write_log(lines: int, path: Path) -> None:
    """A vLLM server log: an access line for each request, and now and then its counters."""
    random = np.random.default_rng(0)
    with path.open("w") as log:
        log.write(LOG_START)
        for interval in range(lines // LOG_LINES_AN_INTERVAL):
            rounds = int(random.integers(200, 2000))
            kept = np.sort(random.binomial(rounds, [0.7, 0.45, 0.25]))[::-1]
            accepted, drafted = int(kept.sum()), 3 * rounds
            time = pd.Timestamp("2026-03-04 10:00") + pd.Timedelta(seconds=10 * interval)
            log.write(
                f"INFO {time:%m-%d %H:%M:%S} [metrics.py:1] SpecDecoding metrics: "
                f"Mean acceptance length: {1 + accepted / rounds:.2f}, "
                f"Accepted throughput: {accepted / 10:.2f} tokens/s, "
                f"Drafted throughput: {drafted / 10:.2f} tokens/s, "
                f"Accepted: {accepted} tokens, Drafted: {drafted} tokens, "
                f"Per-position acceptance rate: {', '.join(f'{k / rounds:.3f}' for k in kept)}, "
                f"Avg Draft acceptance rate: {100 * accepted / drafted:.1f}%\n"
            )
            log.write(LOG_REQUEST * (LOG_LINES_AN_INTERVAL - 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    million = requests(250_000, DEPTHS)
    million.to_csv(folder / "1000000-rows.csv", index=False)
    million.to_parquet(folder / "1000000-rows.parquet")
    million.to_json(folder / "1000000-rows.jsonl", orient="records", lines=True)
    million.sample(frac=1, random_state=0).to_csv(folder / "shuffled.csv", index=False)
    as_served(million).to_csv(folder / "served.csv", index=False)
    for rows in [10_000, 100_000, 102_400]:
        requests(rows // len(DEPTHS), DEPTHS).to_csv(folder / f"{rows}-rows.csv", index=False)
    load_sweep(128, 400).to_csv(folder / "128-loads.csv", index=False)
    in_workloads(requests(25_000, DEPTHS), 2000).to_csv(folder / "2000-workloads.csv", index=False)
    for files in [200, 2000]:
        write_files(million, files, folder / f"{files}-files")
    for configs in [8, 80]:
        for prompts in [100, 5000]:
            table = requests(prompts, DEPTHS * (configs // len(DEPTHS)))
            table.to_csv(folder / f"{configs}-configs-{prompts}.csv", index=False)
    for lines in [4_000_000, 40_000_000]:
        write_log(lines, folder / f"{lines}-lines.log")


if __name__ == "__main__":
    main()
