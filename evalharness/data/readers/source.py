"""From a path to bytes: unpacking, decoding, and the registry of formats."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from evalharness.core import Finding, InputError, ReadOptions, Registry, listed, unknown
from evalharness.data.readers import limits
from evalharness.data.readers.table import Cells, TypedTable, assumed

Members = Mapping[str, Callable[[], bytes]]
PACKED: dict[bytes | tuple[bytes, ...], Callable[..., io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
}
KEPT_UNMEASURED = 2**28
DAMAGED = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


@dataclass
class Source:
    """One file's unpacked bytes, or the files of a folder or archive."""

    name: str
    options: ReadOptions
    like: TypedTable | None = None
    data: bytes = b""
    members: Members | None = None
    notes: list[Finding] = field(default_factory=list)
    goes_on: bool = False
    """Whether more rows follow these, so that the last are no footer."""

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @cached_property
    def text(self) -> str:
        """The bytes as text, with every line ending in a line feed."""
        text, encoding = decode(self.data, self.options.encoding)
        if not self.options.encoding and not encoding.startswith("utf"):
            message = f"The file is not UTF-8, and was read as {encoding}."
            self.notes.append(assumed(message, "--encoding NAME", "warning"))
        if text.count("\0", 0, 4096) > min(len(text), 4096) / 4 or "\0\0\0" in text[:24]:
            raise InputError(
                f"It is not text, nor another known format ({listed(FORMATS)}). "
                "If it is text, name its encoding, such as --encoding utf-16-le."
            )
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return text.replace("\0", "").lstrip("\ufeff").rstrip("\x1a")


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Text, and the name of the encoding that gave it."""
    if encoding:
        try:
            return data.decode(encoding), encoding
        except (LookupError, UnicodeError) as error:
            raise InputError(f"--encoding {encoding} does not fit: {error}.") from None
    with suppress(UnicodeError):
        return data.decode("utf-8-sig"), "utf-8"
    from bs4.dammit import UnicodeDammit  # slow to load, and few files need it

    decoded = UnicodeDammit(data, user_encodings=["windows-1252"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


Reader = Callable[[Source], Cells]


@dataclass(frozen=True)
class Format:
    read: Reader
    suffixes: tuple[str, ...]
    signature: Callable[[Source], object] | None
    """A test that is sure of the format, whatever the file is called."""
    resembles: Callable[[Source], object] | None
    """A test for files whose suffix says nothing."""


FORMATS: Registry[Format] = Registry("format")


def file_format(
    name: str,
    *suffixes: str,
    signature: Callable[[Source], object] | None = None,
    resembles: Callable[[Source], object] | None = None,
) -> Callable[[Reader], Reader]:
    """Register a function from a `Source` to `Cells`."""

    def register(read: Reader) -> Reader:
        FORMATS[name] = Format(read, suffixes, signature, resembles)
        return read

    return register


def format_of(source: Source) -> Format:
    tests: list[Callable[[Format], object]] = [
        lambda known: known.signature and known.signature(source),
        lambda known: source.suffix in known.suffixes,
        lambda known: known.resembles and known.resembles(source),
    ]
    matches = (known for test in tests for known in FORMATS.values() if test(known))
    return next(matches, FORMATS["csv"])


def existing(path: str | Path) -> Path:
    path = Path(path).expanduser()
    try:
        if path.exists():
            return path
        start = path.name[:2].casefold()
        near = [str(other) for other in path.parent.iterdir() if other.name[:2].casefold() == start]
    except OSError:
        near = []
    raise unknown("file", str(path), near)


def open_source(path: Path, options: ReadOptions, like: TypedTable | None) -> Source:
    source = Source(path.name, options, like)
    if path.is_dir():
        files = {file.relative_to(path).as_posix(): file for file in files_under(path)}
        limits.check_size(sum(file.stat().st_size for file in files.values()))
        source.members = {name: file.read_bytes for name, file in files.items()}
        return source
    limits.check_size(path.stat().st_size)
    source.data = path.read_bytes()
    unpack(source)
    if source.members is None and not source.data:
        raise InputError("It is empty. Save or download it again.")
    return source


def files_under(folder: Path) -> list[Path]:
    """Every visible file. Class folders may be links; deeper links are not followed."""
    tops = list(folder.iterdir())
    found = tops + [file for top in tops if top.is_dir() for file in top.rglob("*")]
    return [f for f in found if f.is_file() and is_visible(f.relative_to(folder).as_posix())]


def is_visible(name: str) -> bool:
    hidden = (".", "__MACOSX", "Thumbs.db", "desktop.ini")
    return not any(part.startswith(hidden) for part in PurePosixPath(name).parts)


def unpack(source: Source) -> None:
    try:
        if source.data.startswith(b"PK\x03\x04"):
            unzip(source)
        for signature, opener in PACKED.items():
            if source.data.startswith(signature):
                source.data = inflated(opener(io.BytesIO(source.data)))
                source.name = PurePosixPath(source.name).stem
    except DAMAGED as error:
        raise InputError(f"It cannot be unpacked ({error}). Save or download it again.") from None


def inflated(stream: io.BufferedIOBase) -> bytes:
    """A large stream is measured before any more of it is kept, so a refusal needs no memory."""
    start = stream.read(KEPT_UNMEASURED)
    limits.check_unpacked(size := len(start))
    if size < KEPT_UNMEASURED:
        return start
    del start
    while block := stream.read(2**22):
        limits.check_unpacked(size := size + len(block))
    stream.seek(0)
    return stream.read(size)


def unzip(source: Source) -> None:
    """Open the archive's one table, or list its files. A workbook is left packed."""
    archive = zipfile.ZipFile(io.BytesIO(source.data))
    limits.check_unpacked(sum(info.file_size for info in archive.infolist()))
    names = [name for name in archive.namelist() if not name.endswith("/") and is_visible(name)]
    if "[Content_Types].xml" in names or "mimetype" in names:
        return
    names = [name for name in names if not is_about_the_data(name)] or names
    if len(names) == 1:
        source.name, source.data = names[0], archive.read(names[0])
    else:
        source.data = b""
        source.members = {name: partial(archive.read, name) for name in names}


def is_about_the_data(name: str) -> bool:
    path = PurePosixPath(name.lower())
    return path.stem in ("readme", "license", "licence") or path.suffix in (".names", ".pdf")
