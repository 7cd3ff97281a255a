"""An estimator that fails, or tells what it saw, on request."""

import ctypes
import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Faulty(ClassifierMixin, BaseEstimator):
    def __init__(self, fault=None, folder=None, pause=0.0, tag=0):
        self.fault = fault
        self.folder = folder
        self.pause = pause
        self.tag = tag

    def fit(self, X, y):
        if self.folder:
            (Path(self.folder) / f"{os.getpid()}-{os.getppid()}-{time.time_ns()}").touch()
        time.sleep(self.pause)
        if self.fault == "raise":
            raise RuntimeError("asked to fail")
        if self.fault == "crash":
            ctypes.string_at(0)
        if self.fault == "exit":
            sys.exit(3)
        if self.fault == "hang":
            time.sleep(600)
        if self.fault == "noise":
            print("chatter")
            os.write(1, b"chatter")
            os.write(2, b"chatter")
            warnings.warn("chatter", stacklevel=1)
        if self.fault == "scribble":
            X[:] = 0
            y[:] = y[0]
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return self.classes_[np.zeros(len(X), dtype=int)]

    def predict_proba(self, X):
        share = np.nan if self.fault == "nan" else 1 / len(self.classes_)
        return np.full((len(X), len(self.classes_)), share)


def fits(folder):
    """The process and its parent, for each fit begun so far."""
    return [tuple(map(int, path.name.split("-")[:2])) for path in Path(folder).iterdir()]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
