"""Turn a typed table into what an estimator takes. All of it is learnt from training rows."""

import re
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, get_tags

from evalharness.core import InputError, listed
from evalharness.core.frames import as_pandas
from evalharness.learners.encoders import Categories, Numbers, Text
from evalharness.learners.shape import column_type

if TYPE_CHECKING:
    from evalharness.data.readers.reading import Reading

_READS_TABLES = (
    r"sklearn\.(compose\.Column|feature_extraction|impute|preprocessing\.(OneHot|Ordinal|Target))"
)
_TREES = r"sklearn\.(tree|ensemble\.(Random|ExtraTrees|Gradient))|xgboost|lightgbm"
_SCALES = r"sklearn\.preprocessing\.(\w+Scaler|Normalizer|Binarizer|Kernel|Power|Quantile)"


def _is_one_of(classes: str, estimator: Any) -> bool:
    """By the path that users import it from, so that asking imports nothing."""
    package = type(estimator).__module__.split(".")[:2]
    return bool(re.match(classes, ".".join([*package, type(estimator).__name__])))


def tags_of(estimator: Any) -> Tags:
    try:
        return get_tags(estimator)
    except (AttributeError, TypeError):  # it does not derive from BaseEstimator
        return get_tags(BaseEstimator())


def suitable_preparation(estimator: Any) -> str:
    """`raw` for a pipeline that prepares a table itself; otherwise what its tags ask for."""
    first = estimator
    while hasattr(first, "steps") or hasattr(first, "estimator"):
        first = first.steps[0][1] if hasattr(first, "steps") else first.estimator
    if hasattr(first, "build_analyzer"):  # a text vectoriser takes strings, not a table
        return "text"
    if _prepares_itself(estimator):
        return "raw"
    accepts = tags_of(estimator).input_tags
    if accepts.positive_only:
        return "counts" if accepts.sparse else "counts-dense"
    scales_itself = any(_is_one_of(_SCALES, part) for part in _parts(estimator))
    scaling = "unscaled" if scales_itself or _is_one_of(_TREES, estimator) else "scaled"
    return scaling if accepts.sparse else f"{scaling}-dense"


def _parts(estimator: Any) -> list[Any]:
    return [estimator, *estimator.get_params().values()]


def _prepares_itself(estimator: Any) -> bool:
    for part in _parts(estimator):
        first = part.steps[0][1] if hasattr(part, "steps") and len(part.steps) > 1 else None
        # A first step of the user's own, or a function, is written against the user's columns.
        custom = hasattr(first, "transform") and (
            hasattr(first, "func") or not type(first).__module__.startswith("sklearn.")
        )
        if custom or _is_one_of(_READS_TABLES, part):
            return True
    return False


class Prepare(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Encodes numbers, dates, categories and text, with missing cells and unseen values.

    `style` is one of the preparations that `Learner` names. `kind` says how to read a target.
    """

    reading_: "Reading | None" = None
    """In a saved model: how to type the user's own rows. Those of 0.1.0 have none."""

    def __init__(self, style: str = "scaled", kind: str = "classification") -> None:
        self.style = style
        self.kind = kind

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> Any:
        types = {name: column_type(column) for name, column in X.items()}
        self.feature_names_in_ = np.array(list(types), dtype=object)
        self.n_features_in_, self.reading_ = len(types), None
        if self.style == "raw":
            return X
        if self.style == "text":
            self.texts_ = [name for name, found in types.items() if found == "text"]
            if not self.texts_:
                raise InputError("It needs a column of free text. Name one with --text COLUMN.")
            return self.transform(X)
        numbers = [name for name, found in types.items() if found == "number"]
        dates = [name for name, found in types.items() if found == "date"]
        style = "frame" if self.style == "codes" else self.style
        self.encoders_: list[Any] = [Numbers(numbers, dates, style)]
        for name, found in types.items():
            if found in ("category", "text"):
                encoder = Categories if found == "category" else Text
                self.encoders_.append(encoder(name, style, self.kind))
        return self._join([encoder.learn(X, y) for encoder in self.encoders_], len(X))

    def transform(self, X: pd.DataFrame) -> Any:
        if self.reading_:
            X = self.reading_.of_frame(pd.DataFrame(as_pandas(X)))
        if self.style == "raw":
            return X
        if absent := [name for name in self.feature_names_in_ if name not in X]:
            raise InputError(f"The model needs columns that the table lacks: {listed(absent)}.")
        if self.style == "text":
            cells = X[self.texts_].astype("str").fillna("").to_numpy(object)
            return np.array([" ".join(row) for row in cells], dtype=object)
        return self._join([encoder.apply(X) for encoder in self.encoders_], len(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        if self.style == "raw":
            return self.feature_names_in_
        if self.style == "text":
            return np.array(["text"], dtype=object)
        names = [name for encoder in self.encoders_ for name in encoder.names]
        return np.array(names or ["constant"], dtype=object)

    def _join(self, blocks: list[Any], rows: int) -> Any:
        blocks = [block for block in blocks if block.shape[1]] or [np.zeros((rows, 1))]
        if self.style in ("frame", "codes"):
            frame = pd.concat([pd.DataFrame(block) for block in blocks], axis=1)
            names = self.get_feature_names_out()
            return _numbered(frame) if self.style == "codes" else frame.set_axis(names, axis=1)
        if self.style.endswith("dense"):
            blocks = [block.toarray() if sparse.issparse(block) else block for block in blocks]
        if any(sparse.issparse(block) for block in blocks):
            return sparse.hstack([sparse.csr_matrix(b) for b in blocks], format="csr", dtype=float)
        return np.ascontiguousarray(blocks[0] if len(blocks) == 1 else np.hstack(blocks), float)


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """Columns and categories by number, since the boosters refuse or garble some characters."""
    frame = frame.set_axis([f"x{place}" for place in range(frame.shape[1])], axis=1)
    for name, column in frame.select_dtypes("category").items():
        levels = np.arange(max(len(column.cat.categories), 1))
        frame[name] = pd.Categorical.from_codes(column.cat.codes, levels)
    return frame
