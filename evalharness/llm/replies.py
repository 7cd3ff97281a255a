"""Keeps each reply as it arrives, so that none is paid for twice.

A reply is keyed on the whole request, so a changed question, prompt or solver is asked afresh
and a changed scorer is not.
"""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from inspect_ai.model import ChatMessage, GenerateConfig, ModelOutput
from inspect_ai.tool import ToolChoice, ToolInfo

from evalharness.core.digests import digest_of
from evalharness.core.errors import blaming
from evalharness.core.secrets import HIDDEN, remove_secrets
from evalharness.llm.models import shaping

_UNFINISHED = "unfinished"
_MARK = 12


class Journal:
    """One model's replies in one run, a line each. Equal requests get a reply each: the one that
    the same asker had before, or else the next."""

    def __init__(self, path: Path | None, lines: Iterable[bytes] | None = None) -> None:
        """`lines` are recalled in place of the file's own."""
        self.path = path
        self.kept: dict[str, list[tuple[str, bytes]]] = defaultdict(list)
        for line in self.lines() if lines is None else lines:
            # A line may have been cut short by the interruption.
            with suppress(ValueError):
                head, reply = line.split(b" ", 1)
                _read(reply)
                key, names_asker, asker = head.decode().partition("@")
                # 0.1.0 named none, and hid whatever looked like a key, such as `key=len`.
                if names_asker or HIDDEN.encode() not in reply:
                    self.kept[key].append((asker, reply))

    def __len__(self) -> int:
        return sum(map(len, self.kept.values()))

    def lines(self, without: Container[bytes] = ()) -> Iterator[bytes]:
        """All but those of the samples with these marks."""
        if self.path and self.path.exists():
            with self.path.open("rb") as file:
                every = (line.rstrip(b"\r\n") for line in file)
                yield from (one for one in every if one.partition(b"@")[2][:_MARK] not in without)

    def count(self) -> int:
        return sum(map(bool, self.lines()))

    def recall(self, key: str, asker: str) -> ModelOutput | None:
        if not (kept := self.kept.get(key)):
            return None
        place = next((place for place, one in enumerate(kept) if one[0] == asker), 0)
        return _read(kept.pop(place)[1])

    def keep(self, key: str, reply: ModelOutput, asker: str = "") -> None:
        """A changed reply could get another score, so one that holds a key is only counted."""
        text = _written(reply)
        self.write(f"{key}@{asker} {text if remove_secrets(text) == text else HIDDEN}")

    def write(self, line: str) -> None:
        if self.path:
            with blaming(self.path), self.path.open("a", encoding="utf-8") as file:
                file.write(f"\n{line}")


def _written(reply: ModelOutput) -> str:
    """Pydantic's own JSON refuses half of an emoji, and loses a log-probability of -inf."""
    fields = reply.model_dump(mode="json", exclude_none=True)
    text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace").decode()


def _read(reply: bytes) -> ModelOutput:
    return ModelOutput.model_validate(json.loads(reply))


def mark_of(id: object, input: str | list[ChatMessage]) -> str:
    """A sample's, with which the name of an asker begins."""
    texts = input if isinstance(input, str) else [message.text for message in input]
    return digest_of([str(id), texts])[:_MARK]


def request_key(
    input: list[ChatMessage], tools: list[ToolInfo], tool_choice: ToolChoice, config: GenerateConfig
) -> str:
    messages = [one.model_dump(exclude={"id", "source", "metadata"}) for one in input]
    return digest_of([messages, [one.model_dump() for one in tools], tool_choice, shaping(config)])


class Journals:
    """A run's journals. A served model can change behind its name, so a run takes over the
    replies of another only if that one stopped short, or if the user names it."""

    def __init__(
        self, run: Path, *, resume: bool, reuse: Path | None, announce: Callable[[str], None]
    ) -> None:
        self.folder = _folder_of(run)
        self.resume, self.reuse = resume, reuse and _folder_of(reuse)
        if self.reuse and any(not one.stat().st_size for one in self.reuse.glob("*.txt")):
            announce(
                f"Warning: replies of run {self.reuse.name} were dropped from the full cache, and "
                "are asked for again."
            )

    def of(self, identity: dict[str, Any]) -> Journal:
        if not self.resume and not self.reuse:
            return Journal(None)
        path = self.folder / f"{digest_of(identity)[:32]}.txt"
        if not path.exists() and (earlier := self._earlier(path.name)):
            with blaming(path):
                shutil.copyfile(earlier, path)
            with suppress(OSError):
                os.utime(earlier)  # the least recently used are the first to go
        return Journal(path)

    def begin(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / _UNFINISHED).touch()

    @contextmanager
    def writing(self) -> Iterator[None]:
        self.begin()
        yield
        (self.folder / _UNFINISHED).unlink()

    def _earlier(self, name: str) -> Path | None:
        latest = max(self.folder.parent.glob(f"*/{name}"), default=None) if self.resume else None
        cut_short = latest if latest and latest.with_name(_UNFINISHED).exists() else None
        if not (self.reuse and (named := self.reuse / name).exists()):
            return cut_short
        carries_on = cut_short and cut_short.read_bytes().startswith(named.read_bytes())
        return cut_short if carries_on else named


def _folder_of(run: Path) -> Path:
    return run.parent / ".cache" / "replies" / run.name
