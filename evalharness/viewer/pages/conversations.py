"""The conversations behind a simulated study."""

from functools import lru_cache
from typing import get_args

import pandas as pd

from evalharness.studies.conversations import Conversation, Outcome, Transcripts
from evalharness.studies.simulation.transcripts import transcripts
from evalharness.viewer.open_run import OpenRun
from evalharness.viewer.page import Page
from evalharness.viewer.pages.frame import open_run

CONVERSATIONS_A_PAGE = 10


def conversations(page: Page) -> str:
    viewed = open_run(page, "Conversations")
    run = viewed.run
    arms, outcomes = [model.name for model in run.models], list(get_args(Outcome))
    arm, outcome = page.choice("arm", ["", *arms]), page.choice("outcome", ["", *outcomes])
    found = _transcripts(viewed, arm, outcome)
    pager = page.pager(found.total, CONVERSATIONS_A_PAGE)
    page.frames["claims"] = lambda: _claims(found.conversations)
    page.show(talks=found.conversations[pager.rows], note=found.note, arms=arms, outcomes=outcomes)
    page.show(marked=marked)
    return "conversations.html"


@lru_cache(maxsize=2)
def _transcripts(viewed: OpenRun, arm: str, outcome: str) -> Transcripts:
    every = viewed.run.data.rows + 1
    return transcripts(viewed.run, arm=arm or None, outcome=outcome or None, limit=every)


def marked(text: str, talk: Conversation) -> list[tuple[str, int]]:
    """A turn in pieces, each with the number of the claim that it quotes, or 0.

    A checker may reword a claim, and then it is only in the list below the conversation.
    """
    claims = [(one.text.strip().rstrip("."), n) for n, one in enumerate(talk.claims or [], 1)]
    spans = sorted((text.find(words), len(words), n) for words, n in claims if words)
    pieces, done = [], 0
    for start, length, number in spans:
        if start >= done:
            pieces += [(text[done:start], 0), (text[start : start + length], number)]
            done = start + length
    return [*pieces, (text[done:], 0)]


def _claims(talks: list[Conversation]) -> pd.DataFrame:
    return pd.DataFrame(
        {"conversation": number}
        | talk.model_dump(include={"arm", "position", "outcome", "pre", "post"})
        | claim
        for number, talk in enumerate(talks, 1)
        for claim in [one.model_dump() for one in talk.claims or []] or [{}]
    )
