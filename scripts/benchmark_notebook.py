"""What an analyst would write in draftfit's place: sums, one fit and one figure.

Usage: benchmark_notebook.py TABLE FIGURE
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import polars as pl
import statsmodels.api as sm

COLUMNS = ["config", "workload", "prompt_tokens", "output_tokens", "rounds", "accepted", "decode_s"]


def load(path: Path) -> pl.DataFrame:
    match path.suffix:
        case ".parquet":
            rows = pl.scan_parquet(path)
        case ".jsonl":
            rows = pl.scan_ndjson(path)
        case _:
            rows = pl.scan_csv(path)
    return rows.select(COLUMNS).collect()


def main() -> None:
    table = load(Path(sys.argv[1]))
    tokens = (1 + pl.col("accepted").sum() / pl.col("rounds").sum()).alias("tokens_per_round")
    speed = ((pl.col("output_tokens") - 1).sum() / pl.col("decode_s").sum()).alias("tokens_per_s")
    print(table.group_by("config").agg(tokens, speed))
    print(table.group_by("config", "workload").agg(tokens, speed))

    length = pl.col("prompt_tokens").log(2).alias("length")
    terms = table.select(length, "config", "workload")
    design = terms.to_dummies(["config", "workload"], drop_first=True).to_numpy().astype(float)
    response = (1 + table["accepted"] / table["rounds"]).log().to_numpy()
    fit = sm.OLS(response, sm.add_constant(design)).fit(cov_type="HC1")
    print(fit.params[1], fit.conf_int()[1])

    bins = table.group_by("config", length.floor()).agg(tokens).sort("config", "length")
    for (config,), own in bins.group_by("config", maintain_order=True):
        plt.plot(own["length"], own["tokens_per_round"], label=str(config))
    plt.legend()
    plt.savefig(sys.argv[2])


if __name__ == "__main__":
    main()
