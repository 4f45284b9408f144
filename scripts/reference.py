"""Fits the three terms and the whole model with statsmodels, sharing no code with draftfit.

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
from scipy.special import expit
from statsmodels.stats.meta_analysis import combine_effects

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


def segment_weights(data: pd.DataFrame) -> pd.Series:
    """Each prompt's weight in a random-effects fit of its answer less its reasoning."""
    alpha = expit(data.y.mean())
    parts = data.assign(noise=1 / (data.tokens * alpha * (1 - alpha))).groupby(
        ["segment", "prompt"]
    )
    y, noise, count = parts.y.mean(), parts.noise.mean() / parts.size(), parts.size()
    variance = noise["answer"] + noise["reasoning"]
    between = combine_effects(y["answer"] - y["reasoning"], variance, method_re="dl").tau2
    unweighted = 1 / (1 / count["answer"] + 1 / count["reasoning"])
    return data.prompt.map(1 / ((max(between, 0) + variance) * unweighted))


def fit(data: pd.DataFrame, controls: str) -> dict[str, float]:
    """The slope of y on x, and its error from refitting without each prompt."""

    def slope(part: pd.DataFrame) -> float:
        return float(smf.wls(f"y ~ x + {controls}", part, weights=part.weight).fit().params["x"])

    whole = slope(data)
    shifts = [slope(data[data.prompt != prompt]) - whole for prompt in data.prompt.unique()]
    return {"coefficient": round(whole, 10), "standard_error": round(math.hypot(*shifts), 10)}


def whole(data: pd.DataFrame, segment: float, depth: float) -> dict[str, dict[str, float]]:
    """The rest of the model, with the two slopes from within prompts taken as they stand."""
    known = segment * (data.segment == "answer") + depth * data.depth
    data = data.assign(rest=data.y - known + known.mean(), x=np.log2(data.prompt_tokens))

    def levels(part: pd.DataFrame) -> pd.Series:
        model = smf.ols("rest ~ x + workload", part).fit()
        typical = model.predict(data).mean()
        each = {
            name: model.predict(data.assign(workload=name)).mean() - typical
            for name in data.workload.unique()
        }
        return pd.Series({"intercept": typical} | each)

    values = levels(data)
    shifts = [levels(data[data.prompt != prompt]) - values for prompt in data.prompt.unique()]
    errors = (pd.DataFrame(shifts) ** 2).sum() ** 0.5
    residuals = smf.ols("rest ~ x + workload", data).fit().resid
    by_prompt = smf.ols("e ~ prompt", data.assign(e=residuals)).fit()
    sizes = data.groupby("prompt").size()
    within = by_prompt.ssr / (by_prompt.df_resid - 2)
    between = by_prompt.ess / (len(sizes) - data.workload.nunique() - 1)
    usual_size = (len(data) - (sizes**2).sum() / len(data)) / (len(sizes) - 1)
    summary = {
        "explained": 1 - (residuals**2).sum() / ((data.y - data.y.mean()) ** 2).sum(),
        "spread_between_prompts": math.sqrt((between - within) / usual_size),
        "spread_within_prompts": math.sqrt(within),
    }
    return {
        str(name): {"coefficient": round(value, 10), "standard_error": round(errors[str(name)], 10)}
        for name, value in values.items()
    } | {"summary": {name: round(value, 10) for name, value in summary.items()}}


def terms() -> dict[str, dict[str, float]]:
    data = cells(pd.read_csv(FOLDER / "requests.csv").query("depth > 0")).assign(weight=1.0)
    is_answer = (data.segment == "answer") * 1.0
    slopes = {
        "prompt_tokens": fit(
            data.assign(x=np.log2(data.prompt_tokens)), "segment + config + workload"
        ),
        "segment": fit(data.assign(x=is_answer, weight=segment_weights(data)), "config + prompt"),
        "depth": fit(data.assign(x=data.depth), "segment + prompt"),
    }
    return slopes | whole(data, slopes["segment"]["coefficient"], slopes["depth"]["coefficient"])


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
