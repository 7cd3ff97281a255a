"""An ONNX model, behind the few names of scikit-learn's that `--fitted` asks for."""

import os
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import InputError
from evalharness.core.errors import import_extra
from evalharness.runner.fitted.adapters import two_columns

_TYPES = {"float": "float32", "double": "float64"}


def onnx_model(content: bytes, is_classifier: bool) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime = import_extra("onnxruntime")
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = runtime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    outputs = session.get_outputs()
    numbers = [one for one in outputs if "float" in one.type or "double" in one.type]
    if not is_classifier and len(numbers) < len(outputs) > 1:
        raise InputError("it is a classifier, and the target is a quantity. Check --kind")
    if not (is_classifier and numbers):
        return OnnxModel(session)
    width = numbers[0].shape[-1] if len(numbers[0].shape) == 2 else 1
    codes = range(max(width, 2) if isinstance(width, int) else 2)
    return OnnxClassifier(session, np.array(_class_labels(content) or codes))


def _class_labels(content: bytes) -> list[Any]:
    """The classes of the columns of scores. Converters keep them in one of two places."""
    onnx = import_extra("onnx")
    graph = onnx.load_from_string(content).graph
    for attribute in (one for node in reversed(graph.node) for one in node.attribute):
        if attribute.name.startswith("classlabels_"):
            return [one.decode() for one in attribute.strings] or list(attribute.ints)
    named = (one for one in graph.initializer if one.name.startswith("classes"))
    return next((onnx.numpy_helper.to_array(one).ravel().tolist() for one in named), [])


class OnnxModel:
    """It takes one matrix of unnamed columns, or an input for each column, by name."""

    def __init__(self, session: Any) -> None:
        self.session, self.inputs = session, session.get_inputs()
        shapes = [one.shape for one in self.inputs]
        if all(shape[1:] in ([], [1]) for shape in shapes) and len(shapes) > 1:
            self.feature_names_in_ = [one.name for one in self.inputs]
            self.n_features_in_ = len(shapes)
        elif len(shapes) == 1 and len(shapes[0]) == 2 and isinstance(shapes[0][1], int):
            self.n_features_in_ = shapes[0][1]
        else:
            raise InputError("it takes neither one matrix nor an input for each column")

    def outputs(self, X: Any) -> tuple[Any, Any]:
        """Its labels and its numbers. Either may be None."""
        frame = pd.DataFrame(X)
        # Exported from one example, a model may take just one row at a time.
        size = 1 if self.inputs[0].shape[0] == 1 else len(frame)
        parts = [self._run(frame.iloc[at : at + size]) for at in range(0, len(frame), size)]
        found = [np.concatenate(one) for one in zip(*parts, strict=True)]
        labels = next((one.ravel() for one in found if one.dtype.kind != "f"), None)
        return labels, next((one for one in found if one.dtype.kind == "f"), None)

    def predict(self, X: Any) -> np.ndarray:
        labels, numbers = self.outputs(X)
        return numbers if labels is None else labels

    def _run(self, rows: pd.DataFrame) -> list[np.ndarray]:
        feed = {}
        for place, one in enumerate(self.inputs):
            cells = rows if len(self.inputs) == 1 else rows.iloc[:, [place]]
            array = _typed(cells, one.type.removeprefix("tensor(").removesuffix(")"))
            feed[one.name] = array.ravel() if len(one.shape) == 1 else array
        return [self._as_array(one) for one in self.session.run(None, feed)]

    def _as_array(self, output: Any) -> np.ndarray:
        """Probabilities may come as a dictionary for each row."""
        if not (isinstance(output, list) and isinstance(output[0], dict)):
            return np.asarray(output)
        return pd.DataFrame(output)[list(getattr(self, "classes_", output[0]))].to_numpy(float)


def _typed(cells: pd.DataFrame, kind: str) -> np.ndarray:
    if kind == "string":
        return cells.astype("str").fillna("").to_numpy(object)
    numbers = cells.to_numpy(float, na_value=np.nan)
    if "int" in kind and (numbers % 1 != 0).any():
        raise InputError(f"it takes whole numbers, and {cells.columns[0]!r} holds others or gaps")
    return numbers.astype(_TYPES.get(kind, kind))


class OnnxClassifier(OnnxModel):
    """Only its scores' values show whether they are probabilities or margins."""

    def __init__(self, session: Any, classes: np.ndarray) -> None:
        super().__init__(session)
        self.classes_ = classes

    def decision_function(self, X: Any) -> np.ndarray:
        labels, scores = self.outputs(X)
        is_named = labels is None or set(labels) <= set(self.classes_)
        if not is_named or two_columns(scores).shape[1] != len(self.classes_):
            raise InputError("it does not say which class each column of its scores is for")
        return scores

    def predict_proba(self, X: Any) -> np.ndarray | None:
        shares = two_columns(self.decision_function(X))
        are_shares = (shares > -1e-6).all() and np.allclose(shares.sum(axis=1), 1, atol=1e-3)
        return shares.clip(0, 1) if are_shares else None

    def predict(self, X: Any) -> np.ndarray:
        labels, scores = self.outputs(X)
        if labels is not None:
            return labels
        if scores.size == len(scores) and self.predict_proba(X) is None:
            raise InputError("its one output is no probability. End it with a sigmoid")
        return self.classes_[two_columns(scores).argmax(axis=1)]
