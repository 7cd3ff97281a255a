"""What makes two samples one item. Ledgers hold these keys, so `question` can never change."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog, EvalSample

from evalharness.core import Finding, InputError
from evalharness.core.digests import digest_of, file_digest
from evalharness.data.identifiers import ALIAS
from evalharness.llm.events import first_metadata

Asked = Sample | EvalSample
Names = dict[str, str]
"""For each id in a log, what its sample is. Samples of one name count as one item."""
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
    "tell them apart. If some are repeats of one scenario, name it with --group.",
)


def question_text(sample: Asked, with_media: bool = True) -> str:
    """The sample's own messages. A system message is a prompt, not part of the question."""
    if isinstance(sample.input, str):
        return sample.input.strip()
    texts = [message.text.strip() for message in _own_messages(sample)]
    return "\n".join(texts + [digest_of(part) for part in media_of(sample) if with_media])


def task_items(samples: list[Sample], copies: int) -> tuple[dict[str, list[str]], list[Finding]]:
    """The columns that key a task's rows. A lone sample has a copy for each of its trials."""
    questions, contents = list(map(_question, samples)), [""] * len(samples)
    if _are_mostly_shared(questions):
        questions = [_surrounded(_question(one), one, one.metadata) for one in samples]
        if len(set(questions)) < len(samples):
            contents = list(map(_file_contents, samples))
    scenarios, rows = len(set(zip(questions, contents, strict=True))), len(samples) * copies
    columns = {"question": questions * copies}
    if scenarios == 1 < rows:
        return columns | {"variant": [f"trial {row}" for row in range(rows)]}, [ONE_SCENARIO]
    if scenarios > len(set(questions)):
        columns["variant"] = contents
    elif any(one.metadata or one.files or one.setup or media_of(one) for one in samples):
        columns[ALIAS] = list(map(_alias, samples))
    return columns, []


def sharing_a_question(samples: list[Sample]) -> frozenset[str]:
    """Their ids."""
    questions = {str(sample.id): _question(sample) for sample in samples}
    uses = Counter(questions.values())
    return frozenset(id for id, question in questions.items() if uses[question] > 1)


def logged_items(logs: list[EvalLog]) -> tuple[list[Names], list[Finding]]:
    """The items of one task's logs, which are named alike even if some logs hold less."""
    samples = [{str(one.id): one for one in log.samples or []} for log in logs]
    media = (part for theirs in samples for one in theirs.values() for part in media_of(one))
    has_media = not any(_LEFT_OUT in part.values() for part in media)
    names = [{id: _question(one, has_media) for id, one in theirs.items()} for theirs in samples]
    widest = list(max(names, key=len).values())
    if len(widest) > 1 and not _are_mostly_shared(widest):
        return names, []
    unseen = set()
    for log, theirs, named in zip(logs, samples, names, strict=True):
        first = first_metadata(log)
        named |= {id: _surrounded(named[id], one, first.get(id)) for id, one in theirs.items()}
        uses = Counter(named.values())
        hidden = (named[id] for id, one in theirs.items() if one.files or not has_media)
        unseen |= {name for name in hidden if uses[name] > 1}
    return _told_apart(names, unseen)


def named_items(log: EvalLog, field: str) -> Names:
    """Items as `--id` names them: by a field of their metadata, or else by Inspect's `id`."""
    first, names = first_metadata(log), {}
    for sample in log.samples or []:
        id = str(sample.id)
        name = ({"id": id} | first.get(id, sample.metadata)).get(field)
        if name is None:
            raise InputError(
                f"Sample {id} of {Path(log.location).name} has no {field!r}. Give --id a field "
                "of every sample's metadata, or `id` for Inspect's own ids."
            )
        names[id] = str(name)
    return names


def _told_apart(names: list[Names], unseen: set[str]) -> tuple[list[Names], list[Finding]]:
    """Samples that look alike may differ in what no log holds, or be trials of one scenario."""
    scenarios = {name for named in names for name in named.values()}
    if not unseen and len(scenarios) > 1:
        return names, []
    alike = unseen or scenarios
    apart = [
        {id: f"{name}\n{id}" if name in alike else name for id, name in named.items()}
        for named in names
    ]
    return apart, [BY_ID if unseen else ONE_SCENARIO]


def _question(sample: Asked, with_media: bool = True) -> str:
    """With its sorted choices: what a sample is, whatever its id or shuffle."""
    return "\n".join([question_text(sample, with_media), *sorted(sample.choices or [])])


def _are_mostly_shared(questions: list[str]) -> bool:
    """Agent tasks often share one instruction, and differ in what surrounds it."""
    return 2 * len(set(questions)) <= len(questions)


def _surrounded(question: str, sample: Asked, metadata: dict[str, Any] | None) -> str:
    return f"{question}\n{digest_of([metadata or {}, sorted(sample.files or []), sample.setup])}"


def _alias(sample: Sample) -> str:
    """Unlike its key, this depends neither on the other samples nor on where its images lie."""
    media = [_content(str(part.get(part["type"], part))) for part in media_of(sample)]
    question = _question(sample, with_media=False)
    return digest_of([question, media] if media else _surrounded(question, sample, sample.metadata))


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


def media_of(sample: Asked) -> list[dict[str, Any]]:
    contents = (one.content for one in _own_messages(sample) if not isinstance(one.content, str))
    return [part.model_dump() for content in contents for part in content if part.type != "text"]
