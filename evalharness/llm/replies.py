"""Keeps each reply as it arrives, so that none is paid for twice.

A reply is keyed on the whole request, so a changed question, prompt or solver is asked afresh
and a changed scorer is not.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from inspect_ai.model import ChatMessage, GenerateConfig, ModelOutput
from inspect_ai.tool import ToolChoice, ToolInfo

from evalharness.core.digests import digest_of
from evalharness.core.errors import blaming
from evalharness.core.secrets import redact
from evalharness.llm.models import shaping

_UNFINISHED = "unfinished"


class Journal:
    """One model's replies in one run, a line each. Equal requests get a reply each, in turn."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.kept: dict[str, list[ModelOutput]] = defaultdict(list)
        self.asked: Counter[str] = Counter()
        for line in path.read_bytes().splitlines() if path and path.exists() else []:
            # A line may have been cut short by the interruption.
            with suppress(ValueError):
                key, reply = line.split(b" ", 1)
                self.kept[key.decode()].append(ModelOutput.model_validate_json(reply))

    def __len__(self) -> int:
        return sum(map(len, self.kept.values()))

    def recall(self, key: str) -> ModelOutput | None:
        if self.asked[key] >= len(self.kept.get(key, ())):
            return None
        self.asked[key] += 1
        return self.kept[key][self.asked[key] - 1]

    def keep(self, key: str, reply: ModelOutput) -> None:
        if self.path:
            with blaming(self.path), self.path.open("a", encoding="utf-8") as file:
                file.write(f"\n{key} {redact(reply.model_dump_json(exclude_none=True))}")


def request_key(
    input: list[ChatMessage], tools: list[ToolInfo], tool_choice: ToolChoice, config: GenerateConfig
) -> str:
    messages = [one.model_dump(exclude={"id", "source", "metadata"}) for one in input]
    return digest_of([messages, [one.model_dump() for one in tools], tool_choice, shaping(config)])


class Journals:
    """A run's journals. A served model can change behind its name, so a run takes over the
    replies of another only if that one stopped short, or if the user names it."""

    def __init__(self, run: Path, *, resume: bool, reuse: Path | None) -> None:
        self.folder = _folder_of(run)
        self.resume, self.reuse = resume, reuse and _folder_of(reuse)

    def of(self, identity: dict[str, Any]) -> Journal:
        if not self.resume and not self.reuse:
            return Journal(None)
        path = self.folder / f"{digest_of(identity)[:32]}.txt"
        if not path.exists() and (earlier := self._earlier(path.name)):
            with blaming(path):
                shutil.copyfile(earlier, path)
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
