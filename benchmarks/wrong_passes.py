"""How often a useless model gets a PASS: `python -m benchmarks.wrong_passes TRIALS`.

Each trial makes a table whose labels are drawn by lot, in a random mix of disguises, and takes it
through policy, run and gate. The user follows any `--group` or `--time` that a refusal advises, and
may try again on an edited file. A pass at any try counts.
"""

import re
import sys
import tempfile
from collections import Counter
from itertools import chain, takewhile
from pathlib import Path

import numpy as np
import pandas as pd

import evalharness

WORDS = [f"word{number}" for number in range(2000)]
LABELS = [("0", "1"), ("negative", "positive"), ("no", "yes"), ("well", "ill")]
NO_VERDICT = ("refused", "invalid")
CHANCE = 'metric = "balanced_accuracy"\nat_least = 0.5'
"""A useless model sits exactly at this bound."""
CLEARS_NEGATIVES = 'metric = "specificity"\nat_least = 0.5'
"""Where four cases in five are positive, a useless tree clears a fifth of the others."""


def numbers(frame):
    return frame.filter(regex=r"^x\d")


def with_numbers(change):
    return lambda frame, random: frame.assign(**change(numbers(frame), random))


def with_text(change):
    return lambda frame, random: frame.assign(text=change(frame.text))


COPIES = {
    "batch": lambda frame, random: frame.assign(batch=f"b{random.integers(1000)}"),
    "export time": lambda frame, random: frame.assign(
        exported=pd.Timestamp("2024") + pd.Timedelta(hours=random.integers(9999))
    ),
    "jitter": with_numbers(lambda x, random: x + random.normal(size=x.shape) / 1000),
    "float32": with_numbers(lambda x, random: x.astype(np.float32).astype(float)),
    "6 decimals": with_numbers(lambda x, random: x.round(6)),
    "15 digits": with_numbers(lambda x, random: x.map(lambda cell: float(f"{cell:.15g}"))),
    "case": with_text(lambda text: text.str.upper()),
    "spacing": with_text(lambda text: text.str.replace(" ", "  ")),
    "full stop": with_text(lambda text: text + "."),
    "RT": with_text(lambda text: "RT " + text),
}
TEXTUAL = {"case", "spacing", "full stop", "RT"}
EDITS = [
    lambda frame, random: frame.drop(columns=numbers(frame).columns[2:][-1:]),
    with_numbers(lambda x, random: x * random.choice([2.54, 1000])),
    with_numbers(lambda x, random: (x - x.mean()) / x.std()),
    COPIES["15 digits"],
    lambda frame, random: frame.sample(frac=1, random_state=random),
]


def some(things, random, chance):
    return [one for one in things if random.random() < chance]


def cases(count, random, share):
    """Independent cases, of which about `share` are positive."""
    cells = random.normal(size=(count, random.choice([1, 2, 4, 8])))
    return pd.DataFrame(cells).add_prefix("x").assign(y=1 * (random.random(count) < share))


def in_spells(frame, random):
    """The label holds for weeks at a time, so only the date predicts it, and not the future."""
    days = pd.date_range("2020", periods=len(frame))
    return frame.assign(date=days, y=frame.y.to_numpy()[np.arange(len(frame)) // 12])


def seen_again(frame, random):
    """Each case is a patient, who is measured several times. A column may say which."""
    name = random.choice(["patient_id", "subject", "customer", None])
    named = frame.assign(**{name: 1000 + frame.index}) if name else frame
    visits = named.loc[frame.index.repeat(4)]
    x = numbers(visits)
    return visits.assign(**x + random.normal(size=x.shape) * random.choice([0.02, 0.1]))


def copied(frame, random, ways):
    if TEXTUAL.intersection(ways):
        frame = frame.assign(text=[" ".join(random.choice(WORDS, 8)) for _ in frame.index])
    versions = [frame] * random.integers(2, 4)
    for way in ways:
        # Rounding twice changes nothing, so the first version keeps its cells.
        first = way not in ("batch", "export time")
        versions[first:] = [COPIES[way](one, random) for one in versions[first:]]
    return pd.concat(versions)


def by_running(random, folder):
    """Yields the disguises, and then each try's verdict."""
    disguises = some(["time", "subjects", "positive class", "retries"], random, 0.3)
    ways = some(COPIES, random, 0.15)
    yield disguises + ways
    is_lopsided = "positive class" in disguises
    frame = cases(100 if "subjects" in disguises else 240, random, 0.8 if is_lopsided else 0.5)
    frame = in_spells(frame, random) if "time" in disguises else frame
    frame = seen_again(frame, random) if "subjects" in disguises else frame
    frame = copied(frame, random, ways) if ways else frame
    frame = frame.assign(y=np.take(LABELS[random.integers(len(LABELS))], frame.y))
    rule = CLEARS_NEGATIVES if is_lopsided else CHANCE
    policy = written(folder, f'candidate = "tree"\n[[rules]]\n{rule}')
    options = {"learners": ["tree"], "grid": {"tree": {"ccp_alpha": [0.0]}}, "cv": 0, "jobs": 1}
    for _ in range(4 if "retries" in disguises else 1):
        frame.to_csv(folder / "table.csv", index=False)
        yield advised(folder, policy, options)
        frame = frame[1:]
        for edit in some(EDITS, random, 0.5):
            frame = edit(frame, random)


def advised(folder, policy, options):
    logs = folder / "logs"
    try:
        run = evalharness.run(
            folder / "table.csv", target="y", policy=policy, test=True, log_dir=logs, **options
        )
    except evalharness.InputError as refusal:
        fixes = dict(re.findall(r"--(group|time) ([a-z_]+)", str(refusal)))
        if fixes.keys() <= options.keys():
            return "refused"
        options |= fixes
        return advised(folder, policy, options)
    return evalharness.gate(run, log_dir=logs).verdict


def by_scoring(random, folder):
    disguises = some(["repeats in score", "retries in score"], random, 0.6)
    yield disguises
    name = random.choice(["question_id", "patient_id", "participant_id"])
    times, count = (8, 40) if "repeats in score" in disguises else (1, 300)
    target = random.integers(2, size=count)
    head = 'candidate = "new"\nallow_unverified = true'
    policy, logs = written(folder, f"{head}\n[[rules]]\n{CHANCE}"), folder / "logs"
    for attempt in range(8 if "retries in score" in disguises else 1):
        answers = {name: range(count), "target": target, "prediction": random.permutation(target)}
        frame = pd.DataFrame(answers).loc[np.repeat(range(count), times)]
        frame = frame.assign(id=range(len(frame)), model="new")
        frame.to_csv(file := folder / f"try{attempt}.csv", index=False)
        yield evalharness.gate(evalharness.score(file, log_dir=logs), policy, log_dir=logs).verdict


def written(folder, policy):
    (folder / "policy.toml").write_text(policy)
    return folder / "policy.toml"


def trial(seed):
    """The disguises, and `pass` or else the first try's verdict."""
    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        tries = (by_running if seed % 4 else by_scoring)(random, Path(folder))
        disguises, first = next(tries), next(tries)
        # The user gives up once told that there can be no verdict.
        judged = takewhile(lambda verdict: verdict not in NO_VERDICT, chain([first], tries))
        return disguises, "pass" if "pass" in judged else first


if __name__ == "__main__":
    counts = Counter()
    for seed in range(int(sys.argv[1])):
        disguises, verdict = trial(seed)
        if verdict == "pass":
            print(f"seed {seed} passed: {', '.join(disguises)}", flush=True)
        counts.update((name, verdict) for name in ["all", *(disguises or ["none"])])
    print(pd.Series(counts).unstack(fill_value=0).to_string())
