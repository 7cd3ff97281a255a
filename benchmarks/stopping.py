"""What stopping early saves, and what it risks, on 16 real models' answers to MMLU-Pro.

python -m benchmarks.stopping [--orders N] [--trials N] [--real]

Every figure comes from the product's own `Course` and interval. `--real` also runs one pair through
Inspect, on scripted models that repeat their answers, and counts the requests.
"""

import argparse
import math
import time
from functools import cache
from itertools import islice, permutations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import ndtr

from benchmarks.coverage import real, retrains, worlds
from evalharness.core import ALPHA, Estimate
from evalharness.core.policy import Bound
from evalharness.data.stages import Course, asking_order
from evalharness.scoring import SCORERS
from evalharness.stats import items_needed, tango
from evalharness.stats.groups import critical_value
from evalharness.stats.spending import planned_alphas, spent

ANSWERS = Path(__file__).parents[2] / "shared/results/mmlu_pro/answers.csv.gz"
MARGIN, NEAR = 0.02, 0.05
BOUND = Bound("not_worse_by", MARGIN, -MARGIN, True)
OUTCOMES = {1: "pass", -1: "fail", 0: "inconclusive"}
POLICY = 'stop_early = true\ncandidate = "{}"\nbaseline = "{}"\n[[rules]]\nmetric = "accuracy"\n'


def read(path=ANSWERS):
    """The table, and for each model whether each answer is right."""
    table = pd.read_csv(path)
    models = table.columns.drop(["id", "category", "answer"])
    return table, {name: (table[name] == table.answer).to_numpy(np.int8) for name in models}


def paired(change, alpha):
    return tango((change > 0).sum(), (change < 0).sum(), len(change), alpha)


def in_stages(change, interval=paired, batches=None, stop_early=True, most=None):
    """The outcome, and the items asked or asked ahead, for candidate minus baseline in order."""
    groups = np.arange(len(change), dtype=np.uint64)
    course = Course(groups, batches or [len(change)], stop_early, most or len(change), ALPHA)
    for step in course.steps():
        course.hear("rule", OUTCOMES[BOUND.side(*interval(change[: step.reach], step.alpha))])
    return course.outcomes["rule"], int(course.asked.sum()) + len(step.ahead)


def stratified(strata):
    """The paired interval, narrowed by the share of variance that known strata explain."""
    codes = pd.factorize(strata)[0]
    weights = np.bincount(codes) / len(codes)

    def interval(change, alpha):
        own = codes[: len(change)]
        counts = np.bincount(own, minlength=len(weights))
        if counts.min() < 5 or not change.std():
            return paired(change, alpha)
        means = np.bincount(own, change) / counts
        within = ((change - means[own]) ** 2).sum() / (len(change) - len(weights))
        # The strata's shares in the test set are themselves a sample's.
        ratio = within / change.var(ddof=1)
        ratio += (1 - ratio) * len(change) / len(codes)
        ends = np.array(paired(change, alpha)) - change.mean()
        return tuple(weights @ means + ends * math.sqrt(max(ratio, 0)))

    return interval


def savings(table, right, orders, method="as shipped", pairs=None):
    """A row for each ordered pair and order. Each order is that of another set of keys."""
    rows, size = [], len(table)
    for seed in range(orders):
        keys = np.random.default_rng(seed).integers(0, 2**63, size).astype(np.uint64)
        order = asking_order(keys, keys)
        for candidate, baseline in pairs or permutations(right, 2):
            change = (right[candidate] - right[baseline])[order]
            strata = {"by category": table.category, "by baseline's answer": right[baseline]}
            interval = stratified(np.asarray(strata[method])[order]) if method in strata else paired
            outcome, asked = in_stages(change, interval)
            full = OUTCOMES[BOUND.side(*paired(change, ALPHA))]
            rows.append((seed, asked, outcome == full, abs(change.mean()) <= NEAR))
    return pd.DataFrame(rows, columns=["order", "asked", "same", "near"]).assign(size=size)


def summary(found):
    by_order = found.groupby("order").apply(lambda one: one["size"].sum() / one.asked.sum())
    return {
        "pairs": len(found) // found.order.nunique(),
        "fewer in total": found["size"].sum() / found.asked.sum(),
        "worst order": by_order.min(),
        "median pair": (found["size"] / found.asked).median(),
        "same verdict": found.same.mean(),
    }


def at_margin(discord, size, rng):
    """Items from a candidate that is worse by exactly the margin."""
    chances = [(discord - MARGIN) / 2, (discord + MARGIN) / 2, 1 - discord]
    return rng.choice(np.array([1, -1, 0], np.int8), size, p=chances)


def false_passes(discords, trials, size, seed=0, **plan):
    rng = np.random.default_rng(seed)
    drawn = (at_margin(rng.choice(discords), size, rng) for _ in range(trials))
    return np.mean([in_stages(change, **plan)[0] == "pass" for change in drawn])


def advised(trials, first=1500, most=50_000, discord=0.2, seed=0):
    """The rows that are advised for equal models, and passes with fewer, as many and more."""
    rng, chances = np.random.default_rng(seed), [discord / 2, discord / 2, 1 - discord]
    course = Course(np.arange(first, dtype=np.uint64), [first], False, most, ALPHA)
    alpha, each = course.alphas[-1], round(first * discord / 2)
    low, high = tango(each, each, first, alpha)
    found = Estimate(value=0, low=low, high=high, n=first, method="Tango")
    rows = course.more_items(items_needed(found, -MARGIN, alpha) / first)

    def passes(more):
        change = rng.choice(np.array([1, -1, 0], np.int8), first + more, p=chances)
        return in_stages(change, batches=[first, more], stop_early=False, most=most)[0] == "pass"

    sizes = round(rows / 1.5), rows, round(rows * 1.5)
    return rows, [np.mean([passes(size) for _ in range(trials)]) for size in sizes]


def other_metrics():
    """Populations and metrics on which an interval from few items might be too narrow."""
    refit = retrains.refitted_regression(0.98)
    return [
        (real.regression("randhie"), "rmse"),
        (real.regression("randhie"), "mae"),
        (real.retrain("Default", "logistic"), "log_loss"),
        (retrains.ruined(retrains.rare_positives(0.3, 0.98), 0.02, "wrong"), "roc_auc"),
        (retrains.ruined(retrains.rare_positives(0.3, 0.98), 0.02, "wrong"), "log_loss"),
        (retrains.ruined(refit, 0.02, "wrong"), "rmse"),
        (retrains.ruined(refit, 0.01, "blank"), "rmse"),
        (retrains.many_classes(40, 1.2), "macro_f1"),
        (retrains.epochs(5), "accuracy"),
        (worlds.classification(0.9, 2, 9, "subjects"), "accuracy"),
    ]


def passes_in(world, metric, trials, size=4000):
    """The share of passes with the margin at the truth: in stages, and with every item."""
    scorer = SCORERS[metric]
    truth = scorer.value(world.candidate) - scorer.value(world.baseline)
    bound, passes = Bound("not_worse_by", truth, truth, scorer.higher_is_better), []

    def outcome(pair, reach, alpha):
        found = scorer.difference(*(one.take(np.arange(reach)) for one in pair), alpha)
        is_firm = found.low is not None and not found.approximate
        return OUTCOMES[is_firm and bound.side(found.low, found.high)]

    for pair in islice(world.samples(size), trials):
        items = len(pair[0])
        groups = np.arange(items) if pair[0].groups is None else pair[0].groups
        course = Course(groups, [items], True, items, ALPHA)
        for step in course.steps():
            found = outcome(pair, step.reach, step.alpha)
            waits = found == "pass" and course.is_too_soon(scorer.range(pair[0].problem))
            course.hear("rule", "inconclusive" if waits else found)
        passes.append([course.outcomes["rule"], outcome(pair, items, ALPHA)])
    return (np.array(passes) == "pass").mean(axis=0)


def chosen_extensions(trials, first=1500, most=20_000, seed=0):
    """False passes when each extension is sized, after seeing the last result, to pass if it can.

    By the normal law, with sizes from a grid, and up to five extensions.
    """
    rng, passes = np.random.default_rng(seed), 0
    grid = np.geomspace(first, most, 9).round().astype(int).tolist()

    @cache
    def limit(sizes):
        return critical_value(planned_alphas(sizes, first, most, ALPHA)[-1]) * math.sqrt(sizes[-1])

    for _ in range(trials):
        sizes, total = (first,), rng.normal(0, math.sqrt(first))
        while abs(total) < limit(sizes) and sizes[-1] < most and len(sizes) < 6:
            # The best chance of a pass for each unit of the error rate that it spends.
            worth = {
                size: ndtr((total - limit((*sizes, size))) / math.sqrt(size - sizes[-1]))
                / (spent(size, most) - spent(sizes[-1], most))
                for size in grid
                if size > sizes[-1]
            }
            size = max(worth, key=worth.get)
            sizes, total = (*sizes, size), total + rng.normal(0, math.sqrt(size - sizes[-1]))
        passes += total >= limit(sizes)
    return passes / trials


def through_inspect(table, candidate, baseline, folder):
    """The run, its verdict, and the requests that each scripted model really got."""
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import match

    import evalharness

    requests = dict.fromkeys((candidate, baseline), 0)

    def scripted(name):
        def reply(messages, *_):
            requests[name] += 1
            letter = table[name].iloc[int(messages[-1].text.split()[-1])]
            output = ModelOutput.from_content(name, letter if letter == letter else "none")
            output.usage = ModelUsage(input_tokens=1000, output_tokens=200, total_tokens=1200)
            return output

        return get_model(f"mockllm/{name}", custom_outputs=reply)

    samples = [Sample(f"Question {n}", target=key) for n, key in enumerate(table.answer)]
    models, policy = list(map(scripted, requests)), Path(folder, "policy.toml")
    policy.write_text(POLICY.format(*models) + f"not_worse_by = {MARGIN}")
    run = evalharness.run(
        inspect_ai.Task(samples, scorer=match("exact"), name="mmlu-pro"),
        model=models,
        prices={str(model): (1, 5) for model in models},
        policy=policy,
        all_items=True,
        log_dir=Path(folder, "logs"),
    )
    return run, evalharness.gate(run), requests


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=10)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--real", action="store_true")
    options = parser.parse_args()
    (table, right), rows = read(), {}
    for method in ("as shipped", "by category", "by baseline's answer"):
        found = savings(table, right, options.orders, method)
        rows |= {(method, "all"): summary(found), (method, "near"): summary(found[found.near])}
    print(pd.DataFrame(rows).T.to_string(float_format="{:.3f}".format))
    actual = [np.mean(right[one] != right[other]) for one, other in permutations(right, 2)]
    extended = {"batches": [1500, 1500, 3000, 6000], "most": 12_000}
    for name, discords, size, plan in [
        ("real pairs' disagreement", actual, len(table), {}),
        ("a retrain that only ruins items", [MARGIN], len(table), {}),
        ("a retrain that changes 5%", [0.05], len(table), {}),
        ("extended three times", actual, 12_000, extended | {"stop_early": False}),
        ("extended, and stopping early", actual, 12_000, extended),
    ]:
        share = false_passes(discords, options.trials, size, **plan)
        print(f"Passes at the margin, {name}: {share:.2%}")
    print(f"The same, extensions sized to pass: {chosen_extensions(10 * options.trials):.2%}")
    rows_advised, rates = advised(options.trials // 4)
    print(f"{rows_advised:,} more rows advised. Passes with 2/3, 1 and 3/2 of them:", *rates)
    for world, metric in other_metrics():
        staged, whole = passes_in(world, metric, options.trials // 4)
        print(f"The same, {metric} ({world.name}): {staged:.1%}; with every item {whole:.1%}")
    if options.real:
        with TemporaryDirectory() as folder:
            start = time.perf_counter()
            pair = "Meta-Llama-3_1-8B-Instruct", "Meta-Llama-3-8B"
            run, verdict, requests = through_inspect(table, *pair, folder)
            print(verdict.headline, run.account.seal, f"Requests: {requests}", sep="\n")
            print(f"Reported: {run.staging.opened}, in {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
