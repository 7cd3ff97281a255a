"""The conversations of a simulated study, a page at a time."""

from pathlib import Path

from evalharness.core import InputError
from evalharness.core.api import checked
from evalharness.core.run import Run
from evalharness.core.secrets import remove_secrets
from evalharness.store import RunRef, file_in, load_complete_run
from evalharness.store.predictions import intact
from evalharness.studies.conversations import Conversation, Transcripts

FILE = "inspect/conversations.jsonl"


@checked
def transcripts(
    run: RunRef = "latest",
    *,
    arm: str | None = None,
    outcome: str | None = None,
    offset: int = 0,
    limit: int = 20,
    log_dir: Path | str | None = None,
) -> Transcripts:
    """Conversations with each claim and its check. A model wrote them: show them only as text.

    >>> mocks = {"persuadee": "mockllm/reader", "checker": "mockllm/judge", "issues": 2}
    >>> run = evalharness.run("persuasion", model="mockllm/model", arguments=mocks)
    >>> len(evalharness.transcripts(run, limit=2).conversations)
    2
    """
    loaded = load_complete_run(run, log_dir)
    every = read_conversations(loaded)
    if offset < 0 or limit < 1:
        raise InputError("A page starts at an offset of 0 or more, and holds at least 1.")
    name = arm and loaded.model(arm).name
    chosen = [one for one in every if name in (None, one.arm) and outcome in (None, one.outcome)]
    chosen.sort(key=lambda one: one.arm == "control")
    return Transcripts(conversations=chosen[offset:][:limit], total=len(chosen), offset=offset)


def read_conversations(run: Run) -> list[Conversation]:
    if FILE not in run.files or not file_in(run, FILE).exists():
        raise InputError(f"Run {run.id} holds no conversations.")
    return list(map(Conversation.model_validate_json, intact(run, FILE).read_bytes().splitlines()))


def as_lines(talks: list[Conversation]) -> bytes:
    return remove_secrets("".join(f"{talk.model_dump_json()}\n" for talk in talks)).encode()
