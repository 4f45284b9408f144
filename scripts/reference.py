"""Fits the three terms with statsmodels, sharing no code with draftfit.

Writes fixtures/reference/statsmodels.json, or with --check compares against it.
"""

import argparse
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from numpy.polynomial import Polynomial
from scipy.optimize import brentq

FOLDER = Path(__file__).resolve().parent.parent / "fixtures" / "reference"


def logit_alpha(accepted: int, rounds: int, depth: int) -> float:
    """The response of one request, as docs/methods.md defines it."""
    mean = Polynomial([0] + [1] * depth)
    square = Polynomial([0] + [2 * j - 1 for j in range(1, depth + 1)])
    per_logit = Polynomial([0, 1, -1])
    slope = mean.deriv() * per_logit
    bend = slope.deriv() * per_logit
    alpha = brentq(lambda it: mean(it) - accepted / rounds, 0, 1, xtol=1e-14)
    inner = min(max(alpha, 1e-4), 1 - 1e-4)
    m, m1, m2 = mean(inner), slope(inner), bend(inner)
    variance = square(inner) - m**2
    bias = variance / (m1 * (1 + m)) - variance * m2 / (2 * m1**3) + 1 / (2 * m)
    misses = rounds * (1 - alpha**depth) + bias * (1 - inner**depth)
    return math.log((accepted + 0.5) / misses)


def cells(rows: pd.DataFrame) -> pd.DataFrame:
    """One response for each prompt, config and segment: its runs, averaged by their tokens."""
    keys = ["prompt", "workload", "prompt_tokens", "config", "depth", "segment"]
    runs = rows.groupby([*keys, "run"], as_index=False)[["accepted", "rounds"]].sum()
    runs["tokens"] = runs.accepted + runs.rounds
    runs["weighted"] = runs.tokens * list(map(logit_alpha, runs.accepted, runs.rounds, runs.depth))
    sums = runs.groupby(keys, as_index=False)[["weighted", "tokens"]].sum()
    return sums.assign(y=sums.weighted / sums.tokens)


def fit(data: pd.DataFrame, controls: str) -> dict[str, float]:
    """The slope of y on x, and its error from refitting without each prompt."""

    def slope(part: pd.DataFrame) -> float:
        return float(smf.ols(f"y ~ x + {controls}", part).fit().params["x"])

    whole = slope(data)
    shifts = [slope(data[data.prompt != prompt]) - whole for prompt in data.prompt.unique()]
    return {"coefficient": round(whole, 10), "standard_error": round(math.hypot(*shifts), 10)}


def terms() -> dict[str, dict[str, float]]:
    data = cells(pd.read_csv(FOLDER / "requests.csv").query("depth > 0"))
    return {
        "prompt_tokens": fit(
            data.assign(x=np.log2(data.prompt_tokens)), "segment + config + workload"
        ),
        "segment": fit(data.assign(x=(data.segment == "answer") * 1.0), "config + prompt"),
        "depth": fit(data.assign(x=data.depth), "segment + prompt"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the stored figures differ")
    check = parser.parse_args().check
    path, fresh = FOLDER / "statsmodels.json", terms()
    if check:
        stored = pd.DataFrame(json.loads(path.read_text()))
        pd.testing.assert_frame_equal(pd.DataFrame(fresh), stored, rtol=0, atol=1e-9)
    else:
        path.write_text(json.dumps(fresh, indent=2) + "\n")


if __name__ == "__main__":
    main()
