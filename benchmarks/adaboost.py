"""Our boosted stumps beside scikit-learn's AdaBoostClassifier: CPU time and agreement.

    python benchmarks/adaboost.py [DATA_FOLDER]

Each fits 100 rounds on three quarters of a table and predicts the rest, on one thread.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from evalharness.data.readers import read_table
from evalharness.estimators import StumpBoostClassifier

FILES = ["arff/diabetes.arff", "arff/spambase.arff", "arff/letter.arff", "csv/mnist_5k.csv.gz"]
ROUNDS = 100


def measure(path):
    table = read_table(path).frame
    X, y = table.iloc[:, :-1].to_numpy(float), pd.factorize(table.iloc[:, -1])[0]
    train, test, labels, _ = train_test_split(X, y, random_state=0)
    seconds, predictions = [], []
    for model in StumpBoostClassifier(ROUNDS), AdaBoostClassifier(n_estimators=ROUNDS):
        start = time.process_time()
        predictions.append(model.fit(train, labels).predict(test))
        seconds.append(time.process_time() - start)
    return {
        "ours s": seconds[0],
        "scikit-learn s": seconds[1],
        "times faster": seconds[1] / seconds[0],
        "agreement": np.equal(*predictions).mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    folder = parser.parse_args().data
    with threadpool_limits(1):
        table = pd.DataFrame({name: measure(folder / name) for name in FILES}).T
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
