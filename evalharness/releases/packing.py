"""A release and its runs as one zip file, which a reviewer verifies with nothing else."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from evalharness.core import InputError
from evalharness.releases.record import Release, find_release, read_release
from evalharness.store import file_in, read_run
from evalharness.store.folder import RECORD, writing
from evalharness.store.logs import release_folders

MOST_BYTES, MOST_FILES = 2 * 2**30, 10_000
_MEMBER = re.compile(r"\w[\w.-]*(/\w[\w.-]*)+")


def write_pack(release: Release, out: Path) -> None:
    """Without saved models and Inspect's logs, which can hold data."""
    from evalharness.decide.verification.integrity import OPTIONAL

    files = {f"{release.id}/{one.name}": one for one in sorted(release.path.glob("*.json"))}
    for task in release.tasks:
        if task.state == "done":
            run = read_run(release.folder_of(task))
            kept = [RECORD, *(name for name in run.files if not name.endswith(OPTIONAL))]
            files |= {f"{task.run}/{name}": file_in(run, name) for name in kept}
    _require_small(out, [path.stat().st_size for path in files.values()])
    out.parent.mkdir(parents=True, exist_ok=True)
    with writing(out) as file, ZipFile(file, "w", ZIP_DEFLATED, strict_timestamps=False) as pack:
        for name, path in files.items():
            pack.write(path, name)


def is_pack(given: object) -> bool:
    return isinstance(given, str | Path) and Path(given).suffix == ".zip" and Path(given).is_file()


@contextmanager
def opened(given: object, log_dir: Path | str | None = None) -> Iterator[Release | None]:
    """The release that is named, by its id, folder or packed file. None if a run is meant."""
    if is_pack(given):
        with unpacked(Path(str(given))) as release:
            yield release
    else:
        folder = find_release(given, log_dir)
        yield read_release(folder) if folder else None


@contextmanager
def unpacked(path: Path) -> Iterator[Release]:
    with TemporaryDirectory() as folder:
        try:
            with ZipFile(path) as pack:
                _extract(pack, path, folder)
        except (BadZipFile, EOFError, zlib.error, RuntimeError, FileExistsError) as error:
            raise InputError(f"{path} is damaged, or is no packed release: {error}.") from error
        if len(found := release_folders(folder)) != 1:
            raise InputError(f"{path} holds {len(found)} releases. `evalharness pack` writes one.")
        yield read_release(found[0]).model_copy(update={"is_packed": True})


def _extract(pack: ZipFile, path: Path, folder: str) -> None:
    members = [one for one in pack.infolist() if not one.is_dir()]
    # zipfile reads no more of a member than its stated size.
    _require_small(path, [one.file_size for one in members])
    seen = set()
    for name in (one.filename for one in members):
        if not _MEMBER.fullmatch(name) or name.casefold() in seen:
            raise InputError(f"{path} holds {name!r}, which `evalharness pack` would not write.")
        seen.add(name.casefold())
    pack.extractall(folder, members)


def _require_small(path: Path, sizes: list[int]) -> None:
    if len(sizes) > MOST_FILES or sum(sizes) > MOST_BYTES:
        raise InputError(
            f"{path} would unpack to more than {MOST_BYTES // 2**30} GiB or {MOST_FILES:,} files. "
            "Hand over the folders of the release and its runs instead."
        )
