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


def as_logged(table: pd.DataFrame) -> pd.DataFrame:
    """The same requests as a gateway logs them: in order of time, and with no prompt ids."""
    random = np.random.default_rng(0)
    count = len(table)

    def one_of(values: int, prefix: str) -> list[str]:
        return [f"{prefix}-{number}" for number in random.integers(values, size=count)]

    times = pd.date_range("2026-03-04", periods=count, freq="601ms")
    return (
        table.sample(frac=1, random_state=0)
        .drop(columns="prompt")
        .assign(
            request_id=[f"chatcmpl-{random.bytes(16).hex()}" for _ in range(count)],
            timestamp=times.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
            ttft_s=random.uniform(0.05, 1, count).round(3),
            pod=one_of(40, "llm"),
            tenant=one_of(200, "tenant"),
            user=one_of(50_000, "user"),
        )
    )


def in_sessions(table: pd.DataFrame) -> pd.DataFrame:
    """About five requests share a session."""
    numbers = np.random.default_rng(1).integers(len(table) // 5, size=len(table))
    return table.assign(session_id=[f"s-{number:x}" for number in numbers])


def history(pods: int) -> pd.DataFrame:
    """A week of each pod by ten minutes, with a daily cycle."""
    random = np.random.default_rng(0)
    step = np.tile(np.arange(1008), pods)
    rounds = random.integers(8000, 20_000, len(step))
    kept = 1.5 + 0.05 * np.sin(2 * np.pi * step / 144) + random.normal(0, 0.02, len(step))
    columns = {
        "config": np.repeat([f"pod-{number}" for number in range(pods)], 1008),
        "date": 1_790_000_400 + 600 * step,
        "rounds": rounds,
        "drafted": 3 * rounds,
        "accepted": (rounds * kept).astype(int),
        "prompt_tokens": random.integers(900, 1200, len(step)),
        "covers": "interval",
        "simulated": True,
    }
    return pd.DataFrame(columns)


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
    logged = as_logged(million)
    logged.to_csv(folder / "gateway.csv", index=False)
    sessions = in_sessions(logged)
    sessions.to_csv(folder / "sessions.csv", index=False)
    sessions.to_parquet(folder / "sessions.parquet")
    sessions.to_json(folder / "sessions.jsonl", orient="records", lines=True)
    for rows in [10_000, 40_000, 100_000, 102_400]:
        requests(rows // len(DEPTHS), DEPTHS).to_csv(folder / f"{rows}-rows.csv", index=False)
    load_sweep(128, 400).to_csv(folder / "128-loads.csv", index=False)
    in_workloads(requests(10_000, DEPTHS), 2000).to_csv(folder / "2000-workloads.csv", index=False)
    for files in [200, 2000]:
        write_files(million, files, folder / f"{files}-files")
    for configs, prompts in [(30, 20), (300, 20), (30, 500), (30, 501)]:
        table = requests(prompts, (DEPTHS * configs)[:configs])
        table.to_csv(folder / f"{configs}-configs-{prompts}.csv", index=False)
    for pods in [100, 400]:
        history(pods).to_csv(folder / f"{pods}-pods.csv", index=False)
    for lines in [4_000_000, 40_000_000]:
        write_log(lines, folder / f"{lines}-lines.log")


if __name__ == "__main__":
    main()
