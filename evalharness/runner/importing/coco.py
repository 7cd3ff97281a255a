"""COCO JSON: a ground truth, and a file of detections for each model. pycocotools matches them."""

import io
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, NotRequired, TypeVar

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from evalharness.core import InputError, listed
from evalharness.core.commands import ScoreOptions
from evalharness.core.digests import digest_of, file_digest
from evalharness.core.errors import invalid
from evalharness.core.grouping import repeated
from evalharness.data.readers.limits import check_size
from evalharness.data.readers.names import unique_names
from evalharness.data.readers.table import assumed
from evalharness.runner.importing.sources import Imported, model_names, refuse_unused, source
from evalharness.scoring.detection import BOX, THRESHOLDS

T = TypeVar("T")
Size = Annotated[FiniteFloat, Field(ge=0)]
Id = Annotated[int | str, Field(union_mode="left_to_right")]
MOST_DETECTIONS = 100
"""COCO's limit for one class in one image."""


class Located(TypedDict):
    image_id: Id
    category_id: Id
    bbox: tuple[FiniteFloat, FiniteFloat, Size, Size]


class Detection(Located):
    score: FiniteFloat


class Annotation(Located):
    iscrowd: NotRequired[bool]


class Named(TypedDict):
    id: Id
    name: NotRequired[str]


class Truth(TypedDict):
    images: list[Named]
    categories: list[Named]
    annotations: list[Annotation]


def is_coco(path: Path) -> bool:
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    check_size(path.stat().st_size)
    text = path.read_bytes()
    return text.strip() == b"[]" or all(key in text for key in (b'"category_id"', b'"bbox"'))


@source("coco", claims=is_coco)
def read_coco(paths: list[Path], options: ScoreOptions) -> list[Imported]:
    refuse_unused(options, "COCO files", "id", "group", "split", "score")
    truths = [path for path in paths if _content(path).lstrip().startswith(b"{")]
    results = [path for path in paths if path not in truths]
    if len(truths) != 1 or not results:
        raise InputError(
            "COCO scoring takes one ground truth (an object with images, annotations and "
            f"categories) and a list of detections for each model; these files are {len(truths)} "
            f"and {len(results)}."
        )
    matcher = _Matcher(_parsed(truths[0], Truth), truths[0].name)
    return [matcher.match(*pair) for pair in zip(results, model_names(results), strict=True)]


def _content(path: Path) -> bytes:
    return path.read_text("utf-8-sig", errors="replace").encode()


def _parsed(path: Path, shape: type[T]) -> T:
    try:
        return TypeAdapter(shape).validate_json(_content(path))
    except ValidationError as error:
        raise invalid(f"COCO file {path.name}", error) from error


class _Matcher:
    """Images, classes and boxes are renumbered, since pycocotools takes a box 0 for no match."""

    def __init__(self, truth: Truth, file: str) -> None:
        self.images, self.classes = (
            {key: rank for rank, key in enumerate(_sorted_ids(part, file))}
            for part in (truth["images"], truth["categories"])
        )
        names = {one["id"]: one.get("name", str(one["id"])) for one in truth["categories"]}
        self.names = unique_names(names[key] for key in self.classes)
        self.truth = self._renumbered(truth["annotations"], file)
        if all(box["iscrowd"] for box in self.truth):
            raise InputError(f"{file} holds no true box, so there is nothing to detect.")
        held: list[list] = [[] for _ in self.images]
        for box in self.truth:
            held[box["image_id"]].append(
                [self.names[box["category_id"]], box["bbox"], box["iscrowd"]]
            )
        self.digests = [int(digest_of(sorted(boxes))[:12], 16) for boxes in held]

    def match(self, path: Path, model: str) -> Imported:
        found = self._renumbered(_parsed(path, list[Detection]), path.name)
        records = self._records(found)
        records = records[np.argsort(records["image"], kind="stable")]
        ends = np.cumsum(np.bincount(records["image"], minlength=len(self.images)))
        items = pd.DataFrame(
            {
                "id": pd.array([str(key) for key in self.images], "str"),
                "truth": self.digests,
                "matches": [part.tobytes() for part in np.split(records, ends[:-1])],
            }
        )
        notes = []
        if cut := len(found) - np.count_nonzero(~np.isnan(records["score"])):
            message = (
                f"As in COCO, only an image's {MOST_DETECTIONS} most confident detections of a "
                f"class count, which leaves out {cut:,} of {model}'s."
            )
            notes.append(assumed(message))
        identity = {"file": path.name, "sha256": file_digest(path)}
        return Imported(model, items, "detection", identity, notes, self.names)

    def _renumbered(self, boxes: list[Any], file: str) -> list[dict[str, Any]]:
        for key, known in (("image_id", self.images), ("category_id", self.classes)):
            if strangers := dict.fromkeys(box[key] for box in boxes if box[key] not in known):
                raise InputError(
                    f"{file} has boxes whose {key} the ground truth does not list "
                    f"({listed(strangers, 5)}). Number them as the ground truth does."
                )
        return [
            {
                "id": number,
                "image_id": self.images[box["image_id"]],
                "category_id": self.classes[box["category_id"]],
                "bbox": list(box["bbox"]),
                "area": 1,
                "iscrowd": int(box.get("iscrowd", 0)),
                "score": box.get("score"),
            }
            for number, box in enumerate(boxes, start=1)
        ]

    def _records(self, found: list[dict[str, Any]]) -> np.ndarray:
        from pycocotools.coco import COCO
        from pycocotools.cocoeval import COCOeval

        sides = COCO(), COCO()
        with redirect_stdout(io.StringIO()):
            for side, boxes in zip(sides, (self.truth, found), strict=True):
                side.dataset = {
                    "images": [{"id": rank} for rank in self.images.values()],
                    "categories": [{"id": rank} for rank in self.classes.values()],
                    "annotations": boxes,
                }
                side.createIndex()
            judge = COCOeval(*sides, "bbox")
            judge.params.areaRng = judge.params.areaRng[:1]
            judge.evaluate()
        bits, rows = 1 << np.arange(THRESHOLDS), []
        for one in filter(None, judge.evalImgs):
            place = one["image_id"], one["category_id"]
            hits = (bits @ (one["gtMatches"] > 0))[one["gtIgnore"] == 0]
            rows += [(*place, np.nan, hit, 0) for hit in hits.tolist()]
            flags = (bits @ (one[name] > 0) for name in ("dtMatches", "dtIgnore"))
            rows += [(*place, *box) for box in zip(one["dtScores"], *flags, strict=True)]
        return np.array(rows, BOX)


def _sorted_ids(entries: list[Named], file: str) -> list[int | str]:
    ids = [entry["id"] for entry in entries]
    if twice := repeated(ids):
        raise InputError(f"{file} gives the ids {listed(twice, 5)} to several images or classes.")
    return sorted(ids, key=lambda key: (isinstance(key, str), key))
