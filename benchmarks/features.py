"""Each feature, small and ten times larger: as a command, as a call, and as a page of the viewer.

The command is a fresh process. The call is made here, with the libraries loaded. The page is the
first request to a viewer that has just started. Each has its own log folder, and is timed once.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import evalharness
from benchmarks import near_copies, predicting, releases, weights
from benchmarks.processes import EVALHARNESS, run_command
from benchmarks.viewer import first_answer

RUN = "runs/{id}"
VERDICTS = (0, 1, 3)


def saved(frame, folder, name="table.csv"):
    frame.to_csv(folder / name, index=False)
    return folder / name


# Each prepares a folder, and yields its steps: a command, its arguments and options, and its page.


def release(folder, tasks):
    files = [releases.table(folder, seed) for seed in range(tasks)]
    yield "release", [releases.release_file("run", files)], {}, "releases/{id}"


def stopping_early(folder, rows):
    """A close call, which goes through every stage."""
    rule = releases.RULE.replace("0.05", "0.0001")
    policy = folder / "policy.toml"
    policy.write_text(
        f'stop_early = true\ncandidate = "logistic"\nbaseline = "naive-bayes"\n{rule}'
    )
    options = releases.OPTIONS["run"] | {"learners": ["logistic", "naive-bayes"], "test": True}
    yield "run", [releases.table(folder, 0, rows)], options | {"policy": policy}, RUN
    yield "gate", ["latest"], {}, None


def near_copies_of_rows(folder, rows, kind="copies"):
    frame = near_copies.table(kind, rows)
    cases = np.arange(rows) // 2 if kind == "copies" else np.arange(rows) % (rows // 2)
    yield "audit", [saved(frame.assign(target=cases % 2), folder)], {}, None


def near_copies_of_texts(folder, rows):
    yield from near_copies_of_rows(folder, rows, "texts")


def weighted(folder, rows):
    random = np.random.default_rng(0)
    signal, weight = random.normal(size=rows), weights.few_heavy(random, rows)
    items = pd.DataFrame({"target": (signal > 0).astype(int), "weight": weight})
    files = []
    for name in ("old", "new"):
        chance = 1 / (1 + np.exp(-signal - random.normal(size=rows)))
        answers = items.assign(prediction=chance.round().astype(int), p_0=1 - chance, p_1=chance)
        files.append(saved(answers.rename_axis("id").reset_index(), folder, f"{name}.csv"))
    yield "score", files, {"weight": "weight"}, f"{RUN}/model"
    yield "compare", ["latest"], {}, "compare?run={id}"


def predict(folder, rows):
    frame = predicting.table(rows)
    run = evalharness.run(frame[:2000], learners=["logistic"], test=True, log_dir=folder / "made")
    yield "predict", [run.path, saved(frame, folder)], {"out": folder / "out.csv"}, None


def review(folder, rows):
    """People label a tenth of the replies. A script stands in for them."""
    random, sheet = np.random.default_rng(0), folder / "sheet.csv"
    texts = {name: [f"{name} {row}" for row in range(rows)] for name in ("question", "reply")}
    judged = pd.DataFrame({"id": range(rows), **texts, "correct": random.integers(2, size=rows)})
    evalharness.score(saved(judged, folder), log_dir=folder / "logs")
    yield "review", ["latest"], {"items": rows // 10, "out": sheet}, None
    drawn = pd.read_csv(sheet, dtype=str)
    saved(drawn.assign(label=random.integers(2, size=len(drawn))), folder, sheet.name)
    yield "review", ["latest"], {"labels": [sheet]}, RUN


SMALL = {release: 1, stopping_early: 10_000, near_copies_of_rows: 10_000}
SMALL |= {near_copies_of_texts: 5_000, weighted: 20_000, predict: 20_000, review: 5_000}


def as_a_command(name, arguments, options):
    flags = [
        f"--{key.replace('_', '-')}" + (value is not True) * f"={joined(value)}"
        for key, value in options.items()
    ]
    return run_command([*EVALHARNESS, name, *arguments, *flags], None, VERDICTS)[1].seconds


def joined(value):
    return ",".join(map(str, value)) if isinstance(value, list) else value


def as_a_call(name, arguments, options):
    start = time.perf_counter()
    getattr(evalharness, name)(*arguments, **options)
    return time.perf_counter() - start


def steps(feature, size, way):
    """Each step's name, its seconds and, after a call, those of its page."""
    with TemporaryDirectory() as folder:
        logs = Path(folder, "logs")
        for name, arguments, options, page in feature(Path(folder), size):
            seconds, shown = way(name, arguments, options | {"log_dir": logs}), None
            if page and way is as_a_call:
                newest = evalharness.load_release if name == "release" else evalharness.load_run
                shown = first_answer(logs, page.format(id=newest("latest", logs).id))[1]
            yield name + " --labels" * ("labels" in options), seconds, shown


def measure():
    rows = []
    list(steps(release, 1, as_a_call))  # loads the libraries
    for feature, small in SMALL.items():
        for size in (small, 10 * small):
            both = (list(steps(feature, size, way)) for way in (as_a_command, as_a_call))
            for (name, command, _), (_, call, page) in zip(*both, strict=True):
                work = f"{feature.__name__.replace('_', ' ')}: {name}"
                times = {"command": command, "python": call, "page": page}
                rows.append({"work": work, "size": size, **times})
    return rows
