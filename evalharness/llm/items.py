"""What makes two samples one item. Ledgers hold these keys, so `question` can never change."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog, EvalSample

from evalharness.core import Finding, InputError
from evalharness.core.digests import digest_of, file_digest
from evalharness.llm.events import first_metadata

Asked = Sample | EvalSample
Names = list[list[str]]
"""For each log, a name for each of its samples. Those of one name are one item."""
_LEFT_OUT = "<base64-data-removed>"

ONE_SCENARIO = Finding(
    kind="one_scenario",
    severity="warning",
    message="Every item is a trial of one scenario. Intervals cover how a model varies from trial "
    "to trial, and say nothing of any other scenario.",
)
BY_ID = Finding(
    kind="items_by_id",
    severity="info",
    message="Some samples differ only in files or images that the logs leave out, so their ids "
    "tell them apart.",
    fix="--group FIELD",
)


def question_text(sample: Asked, with_media: bool = True) -> str:
    """The sample's own messages. A system message is a prompt, not part of the question."""
    if isinstance(sample.input, str):
        return sample.input.strip()
    texts = [message.text.strip() for message in _own_messages(sample)]
    return "\n".join(texts + [digest_of(part) for part in _media(sample) if with_media])


def task_items(samples: list[Sample], epochs: int) -> tuple[dict[str, list[str]], list[Finding]]:
    """The columns that key a task's rows: all its samples, for one epoch after another."""
    questions = [_question(sample) for sample in samples]
    contents = [""] * len(samples)
    if _are_mostly_shared(questions):
        questions = [_surrounded(_question(one), one, one.metadata) for one in samples]
        if len(set(questions)) < len(samples):
            contents = [_file_contents(sample) for sample in samples]
    scenarios = len(set(zip(questions, contents, strict=True)))
    columns = {"question": questions * epochs}
    if scenarios == 1 < len(samples) * epochs:
        trials = range(epochs) if len(samples) == 1 else [*range(len(samples))] * epochs
        return columns | {"variant": [f"trial {trial}" for trial in trials]}, [ONE_SCENARIO]
    return columns | ({"variant": contents * epochs} if scenarios > len(set(questions)) else {}), []


def logged_items(logs: Sequence[EvalLog]) -> tuple[Names, list[Finding]]:
    """The items of one task's logs, which are named alike even if some logs hold less."""
    samples = [log.samples or [] for log in logs]
    media = (part for theirs in samples for one in theirs for part in _media(one))
    has_media = not any(_LEFT_OUT in part.values() for part in media)
    names = [[_question(one, has_media) for one in theirs] for theirs in samples]
    widest = max(map(_by_id, samples, names), key=len)
    if len(widest) > 1 and not _are_mostly_shared(list(widest.values())):
        return names, []
    if len(widest) > 1:
        names = [
            [_surrounded(name, one, first.get(str(one.id))) for one, name in _each(theirs, named)]
            for theirs, named, first in zip(samples, names, map(first_metadata, logs), strict=True)
        ]
    return _told_apart(samples, names, has_media)


def named_items(log: EvalLog, field: str) -> list[str]:
    """Items as `--id` names them: by a field of their metadata, or else by Inspect's `id`."""
    first, samples = first_metadata(log), log.samples or []
    found = [
        first.get(str(one.id), one.metadata).get(field, one.id if field == "id" else None)
        for one in samples
    ]
    if None in found:
        raise InputError(
            f"Sample {samples[found.index(None)].id} of {Path(log.location).name} has no "
            f"{field!r}. Give --id a field of every sample's metadata, or `id` for Inspect's ids."
        )
    return list(map(str, found))


def _told_apart(
    samples: list[list[EvalSample]], names: Names, has_media: bool
) -> tuple[Names, list[Finding]]:
    """Samples that look alike are trials of one scenario, or differ in what no log holds."""
    by_id = list(map(_by_id, samples, names))
    alike = {name for one in by_id for name, uses in Counter(one.values()).items() if uses > 1}
    unseen = {
        name
        for theirs, named in zip(samples, names, strict=True)
        for one, name in _each(theirs, named)
        if name in alike and (one.files or not has_media)
    }
    scenarios = {name for named in names for name in named}
    if not unseen and (len(scenarios) > 1 or max(map(len, names)) == 1):
        return names, []
    apart = [
        [
            f"{name}\n{one.id if alike else one.epoch}" if name in (unseen or scenarios) else name
            for one, name in _each(theirs, named)
        ]
        for theirs, named in zip(samples, names, strict=True)
    ]
    return apart, [BY_ID if unseen else ONE_SCENARIO]


def _each(samples: list[EvalSample], names: list[str]) -> list[tuple[EvalSample, str]]:
    return list(zip(samples, names, strict=True))


def _by_id(samples: list[EvalSample], names: list[str]) -> dict[str, str]:
    return {str(sample.id): name for sample, name in _each(samples, names)}


def _question(sample: Asked, with_media: bool = True) -> str:
    """With its sorted choices: what a sample is, whatever its id or shuffle."""
    return "\n".join([question_text(sample, with_media), *sorted(sample.choices or [])])


def _are_mostly_shared(questions: list[str]) -> bool:
    """Agent tasks often share one instruction, and differ in what surrounds it."""
    return 2 * len(set(questions)) <= len(questions)


def _surrounded(question: str, sample: Asked, metadata: dict[str, Any] | None) -> str:
    return f"{question}\n{digest_of([metadata or {}, sorted(sample.files or []), sample.setup])}"


def _file_contents(sample: Sample) -> str:
    return digest_of({name: _content(given) for name, given in (sample.files or {}).items()})


def _content(given: str) -> Any:
    """Inspect takes a file's path, a folder's, or the content itself."""
    with suppress(OSError, ValueError):
        if given and (path := Path(given)).exists():
            files = filter(Path.is_file, [path, *path.rglob("*")])
            return {str(file.relative_to(path)): file_digest(file) for file in files}
    return given


def _own_messages(sample: Asked) -> list:
    messages = [] if isinstance(sample.input, str) else sample.input
    return [message for message in messages if message.role != "system"] or messages


def _media(sample: Asked) -> list[dict[str, Any]]:
    contents = (one.content for one in _own_messages(sample) if not isinstance(one.content, str))
    return [part.model_dump() for content in contents for part in content if part.type != "text"]
