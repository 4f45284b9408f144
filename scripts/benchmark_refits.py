"""A notebook's bootstrap of the prompt-length slope: statsmodels, refitted on each resample."""

import sys

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

RESAMPLES = 1999


def main() -> None:
    rows = pd.read_csv(sys.argv[1])
    rows["logit"] = np.log((rows.accepted + 0.5) / (rows.rounds + 0.5))
    rows["doublings"] = np.log2(rows.prompt_tokens)
    by_prompt = np.stack(list(rows.groupby("prompt").indices.values()))
    random = np.random.default_rng(0)
    slopes = []
    for _ in range(RESAMPLES):
        drawn = by_prompt[random.integers(len(by_prompt), size=len(by_prompt))].ravel()
        fit = smf.ols("logit ~ doublings + config + workload", rows.iloc[drawn]).fit()
        slopes.append(fit.params["doublings"])
    print(np.quantile(slopes, [0.025, 0.975]))


if __name__ == "__main__":
    main()
