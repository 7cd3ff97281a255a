"""Made-up inputs on which evaluation tools have gone wrong. The `made_up` fixture saves them."""

import json

import numpy as np
import pandas as pd


def predictions(target, prediction, **more):
    ids = range(1, len(target) + 1)
    table = {"id": ids, "model": "m", "target": target, "prediction": prediction}
    return pd.DataFrame(table | more)


def likeliest(target, **chances):
    columns = {f"p_{name}": column for name, column in chances.items()}
    return predictions(target.split(), pd.DataFrame(chances).idxmax(axis=1), **columns)


def paired():
    """Both are right on 22 items, only A on 7, and neither on 11. B's rows are shuffled."""
    target, wrong = np.tile(["yes", "no"], 20), np.tile(["no", "yes"], 20)
    a, b = (predictions(target, [*target[:right], *wrong[right:]]) for right in (29, 22))
    return pd.concat([a.assign(model="A"), b.assign(model="B").sample(frac=1, random_state=0)])


def json_lines(table):
    return "".join(json.dumps(row) + "\n" for row in table.to_dict("records"))


FRAUD = np.array([0.8, 0.4, 0.3, 0.7, 0.6, 0.35, 0.25, 0.2, 0.1, 0.05])
AWKWARD = [
    ["1", "m", "tea, iced", "tea, iced"],
    ["2", "m", 'a "flat" white', 'a "flat" white'],
    ["3", "m", "frappé", "one line\nand another"],
    ["007", "m", "None", "None"],
]
SENTENCES = [
    ("4", "That makes 54"),
    ("4", "That makes 4!"),
    ("23", "The sum is (23)."),
    ("1.5", "About 21.5"),
    ("9", "So it must be 9"),
]
TABLES = {
    # Seven right, one wrong and two with no answer.
    "errored": predictions(["no", "yes"] * 5, [*["no", "yes"] * 3, "no", "no", None, None]),
    "one_class": likeliest("yes yes yes yes", no=[0.3, 0.7, 0.1, 0.4], yes=[0.7, 0.3, 0.9, 0.6]),
    # The class that matters sorts first.
    "positive_label": likeliest("fraud " * 3 + "ok " * 7, fraud=FRAUD, ok=(1 - FRAUD).round(2)),
    # The columns are not in sorted order.
    "column_order": likeliest(
        "small small medium medium large large",
        small=[0.6, 0.3, 0.1, 0.35, 0.05, 0.3],
        medium=[0.3, 0.6, 0.7, 0.45, 0.15, 0.1],
        large=[0.1, 0.1, 0.2, 0.2, 0.8, 0.6],
    ),
    "unseen_class": likeliest(
        "a b a b c", a=[0.9, 0.2, 0.7, 0.4, 0.8], b=[0.1, 0.8, 0.3, 0.6, 0.2]
    ),
    "paired": paired(),
    "export": pd.DataFrame(AWKWARD, columns=["id", "model", "target", "prediction"]),
}


def save_all(folder):
    for name, table in TABLES.items():
        table.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")
    # The targets are text and the predictions numbers.
    typed = predictions(list("110100"), [1, 1, 0, 1, 0, 1])
    (folder / "label_types.jsonl").write_text(json_lines(typed))
    numeric = predictions(*zip(*SENTENCES, strict=True))
    (folder / "numeric_answers.jsonl").write_text(json_lines(numeric))
    return folder


def saved_at(digits, path, rows=600):
    """The same precise numbers with random labels, written to so many significant digits."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(2 * random.normal(size=(600, 5)), columns=list("abcde"))
    table["y"] = random.choice(["u", "v"], 600)
    table[:rows].to_csv(path, index=False, float_format=f"%.{digits}g")
    return path
