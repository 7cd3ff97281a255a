"""Predictions in tables: long (a row per model and item) or wide (a column per model)."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, listed, require_known, unknown
from evalharness.core.commands import ScoreOptions
from evalharness.core.digests import file_digest
from evalharness.core.errors import counted
from evalharness.core.finding import option
from evalharness.core.problem import kinds
from evalharness.data import exchange
from evalharness.data.label_sets import are_label_sets, gathered, in_step, label_columns_named
from evalharness.data.labels import as_labels
from evalharness.data.readers import MAX_CLASSES, find_column, read_cells
from evalharness.data.readers.names import folded, unique_names
from evalharness.data.readers.numbers import PLAIN, STYLES
from evalharness.data.readers.table import assumed
from evalharness.data.supplied import PART_NAMES
from evalharness.data.weights import checked_weights
from evalharness.runner.importing.cells import as_numbers, as_text, examples, numbers_in
from evalharness.runner.importing.columns import (
    ID_LIKE,
    USUAL_NAMES,
    named_chances,
    predictions_of,
    with_lone_chance,
)
from evalharness.runner.importing.pairing import id_keys
from evalharness.runner.importing.sources import Imported, uncorrected
from evalharness.runner.importing.targets import with_targets
from evalharness.scoring.predictions import SLICE


def read_predictions_table(
    given: Path | pd.DataFrame, name: str, options: ScoreOptions
) -> list[Imported]:
    """The models in one table. Without a model column, it is one model called `name`."""
    identity: dict[str, Any] = {}
    if isinstance(given, Path):
        is_csv = given.suffix not in (".parquet", ".pq")
        table = _Table(read_cells(given, options), options, is_csv)
        identity["file"] = given.name
        if given.is_file():
            identity["sha256"] = file_digest(given)
    else:
        table = _Table(_from_memory(given), options, is_csv=False)
    truth = options.targets
    if isinstance(truth, pd.DataFrame):
        truth = _from_memory(truth)
    elif truth is not None:
        truth = read_cells(Path(truth), options)
        identity["targets"] = Path(options.targets).name
    try:
        truth = table.gather_labels(truth)
        if truth is not None:
            table.join(truth)
        found = table.models(name)
    except InputError as error:
        raise InputError(f"In {identity.get('file', 'the DataFrame')}: {error}") from None
    return [Imported(model, items, table.kind, identity, table.notes) for model, items in found]


def _from_memory(frame: pd.DataFrame) -> pd.DataFrame:
    if frame.empty:
        raise InputError("The DataFrame has no rows of predictions.")
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = (frame.reset_index(levels) if levels else frame).reset_index(drop=True)
    frame = frame.set_axis(unique_names(map(str, frame)), axis=1)
    for name, column in frame.items():
        if column.dtype.kind not in "fiub":
            text = as_text(column).str.strip()
            frame[name] = text.where(text != "")
    return frame


class _Table:
    def __init__(self, frame: pd.DataFrame, options: ScoreOptions, is_csv: bool) -> None:
        self.is_export = "item" in frame and exchange.are_keys(as_text(frame["item"]))
        self.frame = exchange.unguarded(frame) if self.is_export and is_csv else frame
        self.options = options
        self.kind: str | None = None
        self.notes: list[Finding] = []
        self.roles: dict[str, str] = {}
        self.given_rows, self.joined_columns = len(frame), set[str]()

    def join(self, truth: pd.DataFrame) -> None:
        self.frame, self.options = with_targets(self.frame, truth, self.options)
        self.joined_columns = set(truth)

    @property
    def _is_added(self) -> np.ndarray:
        """Whether a row only stands for a target that its model passed over."""
        return self.frame.index >= self.given_rows

    def models(self, name: str) -> list[tuple[str, pd.DataFrame]]:
        self._find_roles()
        self._keep_one_split()
        self._keep_chosen_rows()
        self._note_added_rows()
        self._note_unread_labels()
        if self.options.models and all(name in self.frame for name in self.options.models):
            self.roles.pop("model", None)
        if "model" in self.roles:
            return self._long()
        if self.options.models:
            return self._wide()
        return [(name, self._items(self._answers()))]

    def _note_unread_labels(self) -> None:
        frame = self.frame
        labels = [name for name in frame if name.startswith("human:") and frame[name].notna().any()]
        if self.is_export and labels and not self.options.human:
            self.notes.append(uncorrected(listed(labels), option("--human", labels[0])))

    def gather_labels(self, truth: pd.DataFrame | None) -> pd.DataFrame | None:
        """Make a yes/no column for each label into one column, here and in the targets' file."""
        target, said = self.options.target, self.options.prediction
        labels = label_columns_named(target, list(self.frame if truth is None else truth))
        if not (target and labels):
            return truth
        self.kind = "multilabel"
        if (answers := label_columns_named(said, list(self.frame))) and said != target:
            self.frame = gathered(self.frame, str(said), in_step(answers, labels), labels)
        if own := label_columns_named(target, list(self.frame)):
            self.frame = gathered(self.frame, target, own, labels)
        return None if truth is None else gathered(truth, target, labels, labels)

    def _find_roles(self) -> None:
        names, options = list(self.frame), self.options
        for role in ("id", "target", "prediction", "group", "weight"):
            if (named := getattr(options, role)) is not None:
                self.roles[role] = find_column(named, names)
        taken = {*self.roles.values(), *options.human, *options.models}
        free = {folded(name): name for name in reversed(names) if name not in taken}
        for role, usual in USUAL_NAMES.items():
            if found := next((free[name] for name in usual if name in free), None):
                self.roles.setdefault(role, found)
        if "target" in self.roles and self.roles.keys().isdisjoint({"score", "correct"}):
            for name in map(folded, predictions_of(self.roles["target"])):
                if name in free:
                    self.roles.setdefault("prediction", free[name])

    def _keep_one_split(self) -> None:
        """Training rows that were scored beside test rows would flatter every model."""
        named = self.options.split
        if "split" not in self.roles:
            if named:
                raise unknown("column", "split", self.frame)
            return
        parts = as_text(self.frame[self.roles["split"]]).str.lower()
        if not named and not (parts == "test").any():
            parts = parts.replace(PART_NAMES)
        present, wanted = list(parts.dropna().unique()), (named or "test").lower()
        if named and wanted not in present:
            raise unknown("split", named, present)
        if wanted not in present and len(present) > 1 and {"train", "training"} & {*present}:
            raise InputError(
                f"Its rows are of the splits {listed(present)}. Name one with --split."
            )
        if wanted not in present:
            if {"train", "training", "validation"} & {*present}:
                message = f"These are {listed(present)} rows, so their scores may be optimistic."
                self.notes.append(assumed(message, severity="warning"))
        elif not (kept := self._among(parts, [wanted])).all():
            message = f"Scored the {kept.sum():,} {wanted} rows and left {(~kept).sum():,} others."
            self.notes.append(assumed(message, "--split NAME"))
            self.frame = self.frame[kept]

    def _keep_chosen_rows(self) -> None:
        for name, given in self.options.where.items():
            cells = as_text(self.frame[find_column(name, list(self.frame))])
            values = list(map(str, given if isinstance(given, list | tuple) else [given]))
            present = dict.fromkeys(cells.dropna().unique())
            require_known(f"value of {name} called", values or [""], present)
            self.frame = self.frame[self._among(cells, values)]
            message = f"Only rows whose {name} is {listed(values)} were scored."
            self.notes.append(Finding(kind="chosen_rows", severity="info", message=message))

    def _among(self, cells: pd.Series, values: list[str]) -> pd.Series:
        """An added row goes with other rows of its id. If there is none, it stays and counts."""
        is_unknown = cells.isna() & self._is_added
        if cells.name in self.joined_columns or not is_unknown.any():
            return cells.isin(values)
        others = cells.groupby(id_keys(as_text(self.frame[self.roles["id"]]))).transform("first")
        return cells.mask(is_unknown, others.fillna(values[0])).isin(values)

    def _note_added_rows(self) -> None:
        added, model = self.frame[self._is_added], self.roles.get("model")
        for name, rows in added.groupby(model or (lambda _: "A file")):
            message = (
                f"{name} has no row for {counted(len(rows), 'target')} "
                f"(ids {examples(rows[self.roles['id']], 5)}). They count against it as unscored."
            )
            self.notes.append(Finding(kind="missing_items", severity="warning", message=message))

    def _long(self) -> list[tuple[str, pd.DataFrame]]:
        models = as_text(self.frame[self.roles["model"]])
        if models.isna().any():
            rows = listed(models.index[models.isna()], 5)
            raise InputError(f"The model is empty in rows {rows}. Fill or remove them.")
        items = self._items(self._answers())
        rows_of = models.groupby(models, sort=False).indices
        require_known("model", self.options.models, rows_of)
        return [(name, items.take(rows_of[name])) for name in self.options.models or rows_of]

    def _wide(self) -> list[tuple[str, pd.DataFrame]]:
        role = "score" if self._wants_scores or "target" not in self.roles else "prediction"
        if role == "score" and not self._wants_scores and self.options.kind != "graded":
            raise InputError(
                "Name the column of right answers with --target, or, if the models' columns "
                "are scores, give --higher-is-better or --lower-is-better."
            )
        answers = {name: self._columns_of(name, role) for name in self.options.models}
        shared = self._items({}, {column for one in answers.values() for column in one.values()})
        return [
            (name, shared.assign(**{key: self.frame[column] for key, column in one.items()}))
            for name, one in answers.items()
        ]

    def _columns_of(self, model: str, role: str) -> dict[str, str]:
        """In a wide table: the column named after the model, and its `<model>_p_<class>` ones."""
        theirs = [name for name in self.frame if name.startswith(f"{model}_p_")]
        columns = {name.removeprefix(f"{model}_"): name for name in theirs}
        if model in self.frame or not columns:
            columns[role] = find_column(model, self.frame)
        if self.roles.get("target") in columns.values():
            raise InputError(f"{self.roles['target']!r} is the target, so it cannot be a model.")
        return self._with_lone_chance(columns, [])

    @property
    def _wants_scores(self) -> bool:
        return self.options.kind == "score" or self.options.higher_is_better is not None

    def _answers(self) -> dict[str, str]:
        """The columns that hold a model's answers, by the names that they are to have."""
        roles = self.roles
        prefixes = ("p_", "d_") if self.is_export else ("p_",)
        labels = {name: name for name in self.frame if name.startswith(prefixes)}
        labels |= {"prediction": roles["prediction"]} if "prediction" in roles else {}
        if not self.is_export:
            free = [name for name in self.frame if name not in roles.values()]
            named = self._named_chances([name for name in free if name not in labels])
            labels = self._with_lone_chance(named | labels, free)
        if self.is_export and {"false_positives", "misses"} <= set(self.frame):
            raise InputError("An export of detections holds no boxes. Score the COCO files again.")
        if self.is_export and "score" in roles:
            self.kind = "graded" if "correct" in roles else "score"
            return labels | {"score": roles["score"]}
        if self.is_export:
            self.kind = "classification" if "correct" in roles else "regression"
            if "target" in roles and are_label_sets(self.frame[roles["target"]]):
                self.kind = "multilabel"
        if self._wants_scores and self.options.prediction:
            return {"score": roles["prediction"]}
        if "target" in roles and labels and not (self._wants_scores and "score" in roles):
            return labels
        if "score" in roles:
            return {"score": roles["score"]}
        if "correct" in roles:
            self.kind = "graded"
            return {"score": roles["correct"]}
        fix = (
            "Name the right answers with --target, or their own file with --targets"
            if labels
            else "Name the predictions with --prediction, or a column for each model with "
            "--models. If the targets are in another file, give it with --targets"
        )
        raise InputError(
            "It needs columns called target and prediction, or score, and has "
            f"{listed(self.frame, 12)}. {fix}."
        )

    def _labels(self, role: str) -> list[str]:
        """Empty where the items cannot have classes, and so no probabilities either."""
        may_be_classes = self.options.kind in (None, "classification") and not self.options.numeric
        if role not in self.roles or self._wants_scores or not may_be_classes:
            return []
        labels = as_labels(self.frame[self.roles[role]]).cat.categories
        return list(labels) if len(labels) <= MAX_CLASSES else []

    def _named_chances(self, free: list[str]) -> dict[str, str]:
        labels = [*self._labels("prediction"), *self._labels("target")] if free else []
        return named_chances(self.frame[free], labels, self.roles.get("target", ""))

    def _with_lone_chance(self, answers: dict[str, str], free: list[str]) -> dict[str, str]:
        models = self.frame.get(self.roles.get("model"))
        return with_lone_chance(
            self.frame, answers, free, self._labels("target"), models, self.notes
        )

    def _refuse_decimal_commas(self, names: Iterable[str]) -> None:
        """1,2 may be a quantity or a pair of labels, and the wrong guess gives a wrong score."""
        named = self.options.kind
        if self.options.decimal or (named and kinds()[named].is_right_or_wrong):
            return
        for name in names:
            cells = as_text(self.frame[name].dropna().head(1000))
            is_decimal = cells.str.fullmatch(STYLES[","]).all()
            if is_decimal and not cells.str.fullmatch(STYLES["."]).all():
                raise InputError(
                    f"The column {name!r} holds {examples(cells[cells.str.contains(',')])}. If "
                    "those are decimal commas, give --decimal , and if not, --decimal ."
                )

    def _items(self, answers: dict[str, str], spoken_for: set[str] | None = None) -> pd.DataFrame:
        frame, roles = self.frame, self.roles
        answered = {*answers.values(), *(spoken_for or ()), roles.get("target")}
        self._refuse_decimal_commas(name for name in frame if name in answered)
        kept = ("id", "target", "group", "weight")
        names: dict[str, str] = {role: roles[role] for role in kept if role in roles}
        names |= answers
        has_status = "status" in frame and "status" not in answered
        if has_status and (self.is_export or (as_text(frame["status"]) == "ok").any()):
            names["status"] = "status"
        used = {*names.values(), *(spoken_for or ()), roles.get("model")}
        if self.is_export:
            used |= {"item", "row", "split", "correct"}
        elif "id" not in names and (found := self._likely_id([c for c in frame if c not in used])):
            self.notes.append(assumed(f"Items are paired on the column {found!r}.", "--id COLUMN"))
            names["id"] = found
            used.add(found)
        names |= {SLICE + name.removeprefix(SLICE): name for name in frame if name not in used}
        if "group" in names and not exchange.are_keys(as_text(frame[names["group"]])):
            names[SLICE + names["group"]] = names["group"]
        items = pd.DataFrame({key: frame[name] for key, name in names.items()}, copy=False)
        if "weight" in items:
            self._refuse_decimal_commas([names["weight"]])
            items["weight"] = checked_weights(frame[names["weight"]], numbers_in(items["weight"]))
        if "id" in items and items["id"].isna().any() and not self.is_export:
            rows = examples(items.index[items["id"].isna()].to_series())
            raise InputError(f"The id is empty in rows {rows}. Fill or remove them.")
        if not self.is_export:
            return items.assign(row=frame.index)
        places = as_numbers(frame["row"]).astype(int) if "row" in frame else frame.index
        return items.assign(item=exchange.keys_from_text(frame["item"]), row=places)

    def _likely_id(self, free: list[str]) -> str | None:
        """A column named like an id, or a first column of names, that no model repeats."""
        model = [self.roles["model"]] if "model" in self.roles else []
        likely = [name for name in free if ID_LIKE.fullmatch(name)]
        first = self.frame.columns[0]
        if first in free and not as_text(self.frame[first].head(100)).str.fullmatch(PLAIN).all():
            likely.append(first)
        whole = (name for name in likely if self.frame[name].notna().all())
        return next((n for n in whole if not self.frame.duplicated([*model, n]).any()), None)
