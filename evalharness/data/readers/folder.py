"""A folder, or a zip of one, with a sub-folder of images or text files for each class."""

import io
import unicodedata
import warnings
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from evalharness.core import InputError, describe, listed
from evalharness.core.errors import counted
from evalharness.data.readers import limits
from evalharness.data.readers.source import DAMAGED, Members, Source, decode, file_format
from evalharness.data.readers.table import Cells, assumed
from evalharness.data.readers.values import column_of

IMAGES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
TEXTS = {".txt", ".text", ".md", ".eml", ""}
SIDE = 32


@file_format("folder", signature=lambda source: source.members is not None)
def read_folder(source: Source) -> Cells:
    members = source.members or {}
    paths = class_paths(members)
    if not paths and source.like and source.like.frame.empty:  # rows to predict have no class
        paths = {name: PurePosixPath(name) for name in sorted(members)}
    images = [name for name, path in paths.items() if path.suffix.lower() in IMAGES]
    texts = [name for name, path in paths.items() if path.suffix.lower() in TEXTS]
    names = max(images, texts, key=len)
    if not names:
        raise InputError(
            f"It holds {listed(sorted(members), 5) or 'no files'}. Name one table (unzipped), or "
            "a folder with a sub-folder of images or text files for each class."
        )
    labels = [unicodedata.normalize("NFC", paths[name].parts[0]) for name in names]
    if {"train", "test"} <= {label.lower() for label in labels}:
        raise InputError(
            "Its sub-folders train and test are not classes. "
            "Name the train folder, and pass the test folder to --test-data."
        )
    try:
        if names is images:
            cells = image_cells(members, names, source)
        else:
            contents = [decode(members[name](), source.options.encoding)[0] for name in names]
            cells = Cells({"text": column_of(contents)}, text=("text",))
    except DAMAGED as error:
        raise InputError(f"A file cannot be read ({describe(error)}). Replace it.") from None
    cells.columns["file"] = column_of([str(paths[name]) for name in names]).dictionary_encode()
    cells.columns["label"] = column_of(labels).dictionary_encode()
    cells.target, cells.annotations = "label", ("file",)  # a path gives its class away
    if others := sorted(members.keys() - set(names)):
        message = f"Ignored {counted(len(others), 'other file')}: {listed(others, 3)}."
        cells.notes.append(assumed(message, severity="warning"))
    return cells


def class_paths(members: Members) -> dict[str, PurePosixPath]:
    """Each file's path from its class folder on, below any folder that only wraps the classes."""
    paths = {name: PurePosixPath(name) for name in sorted(members) if "/" in name}
    while len({path.parts[0] for path in paths.values()}) == 1:
        deeper = {n: PurePosixPath(*p.parts[1:]) for n, p in paths.items() if len(p.parts) > 2}
        if not deeper:
            break
        paths = deeper
    return paths


def image_cells(members: Members, names: list[str], source: Source) -> Cells:
    """Small images of one size are kept as they are; any others are scaled to a square."""
    limits.check_shape(len(names), SIDE * SIDE)
    shape = source.like.image_shape if source.like else None
    loaded = [greyscale(members[name](), name, shape) for name in names]
    sizes = {size for _, size in loaded}
    if shape is None:
        shape = loaded[0][0].shape if len(sizes) == 1 else (SIDE, SIDE)
    pixels = np.stack([scaled(image, shape).ravel() for image, _ in loaded], axis=1)
    columns = {f"pixel_{index:04}": pa.array(values) for index, values in enumerate(pixels)}
    message = f"Each image was read as {shape[1]} by {shape[0]} grey pixels, from 0 to 255."
    return Cells(columns, [assumed(message)], image_shape=shape)


def greyscale(
    data: bytes, name: str, shape: tuple[int, ...] | None
) -> tuple[np.ndarray, tuple[int, int]]:
    """An image's pixels, already scaled if it is large, and its own size."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"):
            image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
            if image.mode.startswith("I"):  # Sixteen bits, which `convert` would clip.
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            elif image.has_transparency_data:
                white = Image.new("RGBA", image.size, "white")
                image = Image.alpha_composite(white, image.convert("RGBA"))
            pixels = np.asarray(image.convert("L"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise InputError(f"{name} is damaged or too large an image. Remove it.") from None
    if shape is None and pixels.size > SIDE * SIDE:
        shape = (SIDE, SIDE)
    return scaled(pixels, shape or pixels.shape), image.size


def scaled(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    from PIL import Image

    if pixels.shape == shape:
        return pixels
    size = (shape[1], shape[0])
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))
