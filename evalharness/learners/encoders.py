"""One encoder for each type of column. `learn` sees training rows; `apply` sees any rows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from evalharness.core.problem import kinds
from evalharness.learners.shape import DENSE_TERMS, MOST_LEVELS, MOST_TERMS

_LARGEST = 1e30  # trees work in float32
_BINS = 10
_PIXEL_COLUMNS = 48


def _one_hot(codes: np.ndarray, width: int) -> sparse.csr_matrix:
    """A row's codes (a column of them for each feature) as ones. A negative code sets nothing."""
    known = codes >= 0
    starts = np.concatenate([[0], np.cumsum(known.sum(axis=1))])
    return sparse.csr_matrix((np.ones(starts[-1]), codes[known], starts), (len(codes), width))


class Numbers:
    """Numbers, and dates as their day, month, weekday and hour. Constant columns are dropped."""

    def __init__(self, numbers: list[Any], dates: list[Any], style: str) -> None:
        self.numbers, self.dates, self.style = numbers, dates, style

    def _read(self, table: pd.DataFrame) -> np.ndarray:
        blocks = [table[self.numbers].to_numpy(dtype=float, na_value=np.nan)]
        for name in self.dates:
            when = pd.to_datetime(table[name], utc=True).dt.tz_localize(None)
            day = (when - pd.Timestamp(0, unit="s")) / pd.Timedelta(days=1)
            parts = [day, when.dt.month, when.dt.day_of_week, when.dt.hour]
            blocks.append(np.column_stack(parts).astype(float))
        values = np.hstack(blocks)
        values[np.isinf(values)] = np.nan
        return np.clip(values, -_LARGEST, _LARGEST, out=values)

    def learn(self, table: pd.DataFrame, target: Any) -> Any:
        values = self._read(table)
        names = [str(name) for name in self.numbers]
        names += [
            f"{d} ({part})" for d in self.dates for part in ("day", "month", "weekday", "hour")
        ]
        span = np.fmax.reduce(values) - np.fmin.reduce(values)
        gaps = np.isnan(values).sum(axis=0)
        patchy = (gaps > 0) & (gaps < len(values))
        imputes = not self.style.startswith(("frame", "counts"))
        self.kept = np.flatnonzero(span > 0 if imputes else (span > 0) | patchy)
        self.flagged = np.flatnonzero(patchy & imputes)
        self.names = [names[i] for i in self.kept]
        self.names += [f"{names[i]} is missing" for i in self.flagged]
        if self.style.startswith("counts"):
            self._learn_bins(values[:, self.kept])
        elif imputes:
            self.fill = np.array(
                [np.nanmedian(values[:, i]) if gaps[i] else np.nan for i in self.kept]
            )
            # Only a gap in a column that had none needs this, and a mean is much the cheaper.
            whole = np.isnan(self.fill)
            self.fill[whole] = values.mean(axis=0)[self.kept][whole]
            if self.style.startswith("scaled"):
                self._learn_scale(self._filled(values), span[self.kept])
        return self._encode(values)

    def _learn_scale(self, filled: np.ndarray, span: np.ndarray) -> None:
        self.centre, self.scale = filled.mean(axis=0), filled.std(axis=0)
        # Many columns over one range are pixels or the like. Scaling each alone would turn a
        # rarely lit corner into the loudest feature, so they share one scale.
        if len(span) >= _PIXEL_COLUMNS and np.median(span) >= 0.9 * span.max():
            rarely_lit = (filled == np.median(filled, axis=0)).mean(axis=0) > 0.9
            pixels = rarely_lit | (span >= 0.25 * span.max())
            self.scale[pixels] = np.sqrt(np.mean(self.scale[pixels] ** 2))
        self.scale[self.scale == 0] = 1

    def _learn_bins(self, values: np.ndarray) -> None:
        cuts = np.linspace(0, 1, _BINS + 1)[1:-1]
        self.edges = []
        for column in values.T:
            present = column[~np.isnan(column)]
            distinct = np.unique(present)
            edges = distinct if len(distinct) <= _BINS else np.quantile(present, cuts)
            self.edges.append(np.unique(edges[edges < distinct[-1]]))
        pairs = zip(self.names, self.edges, strict=True)
        self.names = [f"{name} in bin {i}" for name, e in pairs for i in range(len(e) + 1)]

    def _filled(self, values: np.ndarray) -> np.ndarray:
        kept = values.take(self.kept, axis=1)
        np.copyto(kept, self.fill, where=np.isnan(kept))
        return kept

    def apply(self, table: pd.DataFrame) -> Any:
        return self._encode(self._read(table))

    def _encode(self, values: np.ndarray) -> Any:
        if self.style == "frame":
            return values[:, self.kept]
        if self.style.startswith("counts"):
            codes, start = np.empty((len(values), len(self.kept)), dtype=np.int32), 0
            for i, edges in enumerate(self.edges):
                column = values[:, self.kept[i]]
                codes[:, i] = np.where(np.isnan(column), -1, start + np.searchsorted(edges, column))
                start += len(edges) + 1
            return _one_hot(codes, start)
        filled = self._filled(values)
        if self.style.startswith("scaled"):
            filled -= self.centre
            filled /= self.scale
        if not len(self.flagged):
            return filled
        return np.hstack([filled, np.isnan(values[:, self.flagged])])


class Categories:
    """A column for each level, or for many levels, the cross-fitted mean target of each."""

    def __init__(self, name: Any, style: str, kind: str) -> None:
        self.name, self.style, self.kind = name, style, kind
        self.means: TargetEncoder | None = None

    def learn(self, table: pd.DataFrame, target: Any) -> Any:
        counts = table[self.name].value_counts()
        counts = counts[counts > 0].rename(index=str)
        counts.index = counts.index.astype(str)
        self.levels = counts.index.sort_values()
        self.patchy = bool(counts.sum() < len(table))
        if self.style == "frame":
            self.names = [str(self.name)]
            return self.apply(table)
        if len(counts) > MOST_LEVELS and not self.style.startswith("counts"):
            is_quantity = kinds()[self.kind].is_quantity
            classes = 0 if target is None or is_quantity else len(np.unique(target))
            if is_quantity or 2 <= classes <= MOST_LEVELS:
                return self._learn_means(table, target, classes)
            commonest = counts.sort_index().sort_values(ascending=False, kind="stable")
            self.levels = commonest.index[:MOST_LEVELS].sort_values()
        self.names = [f"{self.name} = {level}" for level in self.levels]
        self.names += [f"{self.name} is missing"] * self.patchy
        return self.apply(table)

    def _learn_means(self, table: pd.DataFrame, target: Any, classes: int) -> np.ndarray:
        target_type = "multiclass" if classes > 2 else "binary" if classes else "continuous"
        self.means = TargetEncoder(
            target_type=target_type, cv=KFold(5, shuffle=True, random_state=0)
        )
        means = self.means.fit_transform(self._codes(table), target)
        self.names = [f"{self.name} (mean target {i})" for i in range(means.shape[1])]
        # Scaled by the target's own spread, so that a column of noise stays quiet.
        self.centre, self.scale = 0.0, 1.0
        if self.style.startswith("scaled"):
            self.centre = self.means.target_mean_
            self.scale = (0.5 if classes else float(np.std(target))) or 1.0
        return (means - self.centre) / self.scale

    def _codes(self, table: pd.DataFrame) -> np.ndarray:
        """A level's position; one past the last for a missing cell; -1 for an unseen level."""
        column = table[self.name].astype("category").cat
        positions = self.levels.get_indexer(column.categories.astype(str))
        missing = len(self.levels) if self.patchy and self.style != "frame" else -1
        return np.append(positions, missing)[column.codes.to_numpy(), None]

    def apply(self, table: pd.DataFrame) -> Any:
        codes = self._codes(table)
        if self.style == "frame":
            return pd.DataFrame({0: pd.Categorical.from_codes(codes[:, 0], self.levels)})
        if self.means is not None:
            return (self.means.transform(codes) - self.centre) / self.scale
        if self.style.startswith("counts"):
            return _one_hot(codes, len(self.names))
        return codes == np.arange(len(self.names))


class Text:
    """TF-IDF of words, or counts. Dense styles keep the terms most related to the target."""

    def __init__(self, name: Any, style: str, kind: str) -> None:
        self.name, self.style, self.kind = name, style, kind
        self.dense = style == "frame" or style.endswith("dense")
        self.names: list[str] = []

    def _read(self, table: pd.DataFrame) -> list[str]:
        return table[self.name].astype("str").fillna("").tolist()

    def learn(self, table: pd.DataFrame, target: Any) -> Any:
        from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

        options = {"max_features": MOST_TERMS, "token_pattern": r"\w+", "dtype": np.float64}
        if self.style.startswith("counts"):
            self.words = CountVectorizer(**options)
        else:
            self.words = TfidfVectorizer(sublinear_tf=True, **options)
        try:
            matrix = self.words.fit_transform(self._read(table))
        except ValueError:  # no row has a word
            return np.empty((len(table), 0))
        terms = self.words.get_feature_names_out()
        if self.dense:
            self.kept = np.sort(
                np.argsort(-self._worth(matrix, target), kind="stable")[:DENSE_TERMS]
            )
            terms, matrix = terms[self.kept], matrix[:, self.kept].toarray()
        self.names = [f"{self.name}: {term}" for term in terms]
        return matrix

    def _worth(self, matrix: Any, target: Any) -> np.ndarray:
        from sklearn.feature_selection import chi2, f_regression  # which a service has no need of

        if target is None:
            return matrix.getnnz(axis=0)
        test = f_regression if kinds()[self.kind].is_quantity else chi2
        return np.nan_to_num(test(matrix, target)[0])

    def apply(self, table: pd.DataFrame) -> Any:
        if not self.names:
            return np.empty((len(table), 0))
        matrix = self.words.transform(self._read(table))
        return matrix[:, self.kept].toarray() if self.dense else matrix
