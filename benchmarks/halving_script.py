"""The peer of a race: one HalvingGridSearchCV over every learner, then a refit and a test."""

import pickle
import sys
import warnings
from pathlib import Path

import pandas as pd
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import HalvingGridSearchCV

warnings.simplefilter("ignore")
plan = pickle.loads(Path(sys.argv[1]).read_bytes())
table = pd.read_csv(plan["file"], dtype=plan["types"], parse_dates=plan["dates"])
X, y = table[plan["features"]], table[plan["target"]]
rows, test = plan["development"], plan["test"]
grids = [
    {name: [step] for name, step in pipeline.steps} | candidate
    for pipeline, grid, _ in plan["learners"].values()
    for candidate in grid
]
search = HalvingGridSearchCV(
    plan["learners"]["dummy"][0],
    grids,
    scoring=plan["scoring"],
    cv=[[pd.Index(rows).get_indexer(part) for part in fold] for fold in plan["folds"]],
    n_jobs=2,
    random_state=0,
    return_train_score=False,
)
search.fit(X.iloc[rows], y.iloc[rows])
print(abs(search.score(X.iloc[test], y.iloc[test])))
