"""C4.5 beside Weka's J48, both at their defaults, on the same ten folds of real ARFF files.

    python benchmarks/j48.py [DATA_FOLDER] [--weka /usr/share/java/weka.jar]

Needs Java and Weka (Debian: `apt-get install weka default-jdk-headless`). Times are the CPU time
of the thread that fits and predicts, summed over the folds, with the file already read. Each file
gets a new JVM: "cold" is its first pass over the folds and "warm" the best of the later ones.
"""

import argparse
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from evalharness.data.readers import read_table
from evalharness.estimators import C45Classifier

FILES = [
    "labor",
    "vote",
    "diabetes",
    "credit-g",
    "soybean",
    "vowel",
    "segment-challenge",
    "hypothyroid",
    "spambase",
    "letter",
]
FOLDS, PASSES = 10, 4
JAVA = """
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import weka.classifiers.trees.J48;
import weka.core.Instances;

public class Folds {
    public static void main(String[] args) throws Exception {
        var data = new Instances(Files.newBufferedReader(Path.of(args[0])));
        data.setClassIndex(data.numAttributes() - 1);
        String folds = Files.readString(Path.of(args[1]));
        var clock = ManagementFactory.getThreadMXBean();
        for (int pass = 0; pass < Integer.parseInt(args[2]); pass++) {
            long spent = 0, right = 0;
            for (char fold = '0'; fold <= '9'; fold++) {
                Instances train = new Instances(data, 0), test = new Instances(data, 0);
                for (int row = 0; row < data.numInstances(); row++)
                    (folds.charAt(row) == fold ? test : train).add(data.instance(row));
                long start = clock.getCurrentThreadCpuTime();
                var tree = new J48();
                tree.buildClassifier(train);
                for (int row = 0; row < test.numInstances(); row++) {
                    var item = test.instance(row);
                    if (tree.classifyInstance(item) == item.classValue()) right++;
                }
                spent += clock.getCurrentThreadCpuTime() - start;
            }
            System.out.println(right + " " + spent / 1e9);
        }
    }
}
"""


def read(path):
    table = read_table(path).frame
    return table.iloc[:, :-1], table.iloc[:, -1].cat.codes.to_numpy()


def ours(X, y, folds):
    parts = [(X[folds != k], y[folds != k], X[folds == k], y[folds == k]) for k in range(FOLDS)]
    times = []
    for _ in range(PASSES):
        start = time.thread_time()
        right = sum((C45Classifier().fit(a, b).predict(c) == d).sum() for a, b, c, d in parts)
        times.append(time.thread_time() - start)
    return 100 * right / len(y), min(times)


def weka(path, folds, jar):
    with tempfile.TemporaryDirectory() as folder:
        source, assignment = Path(folder, "Folds.java"), Path(folder, "folds")
        source.write_text(JAVA)
        assignment.write_text("".join(map(str, folds)))
        command = ["java", "-cp", jar, source, path, assignment, str(PASSES)]
        lines = subprocess.check_output(command, text=True).splitlines()
    right, times = np.loadtxt(lines).T
    return 100 * right[0] / len(folds), times[0], times[1:].min()


def measure(path, jar):
    X, y = read(path)
    folds = np.empty(len(y), int)
    with warnings.catch_warnings(action="ignore"):  # some classes have under ten rows
        splits = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y)
        for k, (_, test) in enumerate(splits):
            folds[test] = k
    accuracy, seconds = ours(X, y, folds)
    peer, cold, warm = weka(path, folds, jar)
    return {"c45 %": accuracy, "J48 %": peer, "c45 s": seconds, "cold s": cold, "warm s": warm}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data/arff"))
    parser.add_argument("--weka", default="/usr/share/java/weka.jar")
    args = parser.parse_args()
    with threadpool_limits(1):
        rows = {name: measure(args.data / f"{name}.arff", args.weka) for name in FILES}
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    table["/ cold"] = table["c45 s"] / table["cold s"]
    table["/ warm"] = table["c45 s"] / table["warm s"]
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
