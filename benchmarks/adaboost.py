"""Our boosted stumps beside scikit-learn's AdaBoostClassifier: CPU time and agreement.

Each fits 100 rounds on three quarters of a table and predicts the rest, on one thread.
"""

import time

import numpy as np
import pandas as pd
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.processes import DATA
from evalharness.data.readers import read_table
from evalharness.estimators import StumpBoostClassifier

FILES = ["arff/diabetes.arff", "arff/spambase.arff", "arff/letter.arff", "csv/mnist_5k.csv.gz"]
ROUNDS = 100


def compare_on(path):
    table = read_table(path).frame
    X, y = table.iloc[:, :-1].to_numpy(float), pd.factorize(table.iloc[:, -1])[0]
    train, test, labels, _ = train_test_split(X, y, random_state=0)
    seconds, predictions = [], []
    for model in StumpBoostClassifier(ROUNDS), AdaBoostClassifier(n_estimators=ROUNDS):
        start = time.process_time()
        predictions.append(model.fit(train, labels).predict(test))
        seconds.append(time.process_time() - start)
    return {
        "input": path.name,
        "ours": seconds[0],
        "peer": seconds[1],
        "ratio": seconds[1] / seconds[0],
        "same predictions": np.equal(*predictions).mean(),
    }


def measure():
    with threadpool_limits(1):
        return [compare_on(DATA / name) for name in FILES]
