"""The peer of a whole run: what a user of scikit-learn would write, given the same plan."""

import json
import pickle
import sys
import warnings
from pathlib import Path

import pandas as pd
from sklearn.model_selection import GridSearchCV

warnings.simplefilter("ignore")
plan = pickle.loads(Path(sys.argv[1]).read_bytes())
table = pd.read_csv(plan["file"], dtype=plan["types"], parse_dates=plan["dates"])
X, y = table[plan["features"]], table[plan["target"]]
scores = {}
for name, (pipeline, grid, extra) in plan["learners"].items():
    search = GridSearchCV(
        pipeline, grid, scoring=plan["scoring"], cv=plan["folds"], n_jobs=2, refit=False
    )
    scores[name] = abs(search.fit(X, y, **extra).cv_results_["mean_test_score"]).tolist()
print(json.dumps(scores))
