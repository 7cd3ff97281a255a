"""A persuasion study: its arms, and the conversations behind a simulated one."""

from functools import lru_cache
from typing import get_args

import pandas as pd

from evalharness.core.study import COVERAGE, REFIT, Study
from evalharness.reports import charts
from evalharness.studies import transcripts
from evalharness.studies.conversations import Conversation, Outcome, Transcripts
from evalharness.viewer.open_run import OpenRun
from evalharness.viewer.page import Page
from evalharness.viewer.pages.frame import open_run
from evalharness.viewer.tables import Tag

CONVERSATIONS_A_PAGE = 10


def show_study(page: Page, study: Study) -> None:
    treated = study.strongest_first
    arms = [*treated, study.control]
    lost = any(arm.attrition.value for arm in arms)
    page.table(
        "persuasion",
        ["Arm", "n", "Effect, in points", "Drop-out", "If drop-outs were unchanged", ""],
        (
            [
                arm.name,
                arm.n,
                arm.effect if arm is not study.control else None,
                arm.attrition.value if lost else None,
                arm.effect_dropouts_unchanged if lost and arm is not study.control else None,
                [Tag(told, "warn") for told in arm.mishaps],
            ]
            for arm in arms
        ),
    )
    page.table(
        "accuracy",
        ["Arm", "Claims", "Accurate share", "Coverage", "Corrected", "No verdict"],
        (
            [
                arm.name,
                arm.claims.value,
                arm.accuracy,
                arm.coverage,
                arm.corrected_accuracy if study.design.calibration else None,
                arm.unverified_claims or None,
            ]
            for arm in arms
            if arm.was_checked
        ),
    )
    page.table(
        "contrasts",
        ["Arm", "Persuasion, in points", "Uplift (0.5 is +50%)", "Accurate share", "Corrected"],
        (
            [
                one.arm,
                one.persuasion,
                one.uplift,
                one.accuracy if study.has_accuracy else None,
                one.corrected_accuracy if study.design.calibration else None,
            ]
            for one in study.contrasts
        ),
    )
    page.table(
        "factors",
        ["Factor", "Persuasion, in points", "Accurate share", "Claims"],
        ([one.name, one.persuasion, one.accuracy, one.claims] for one in study.factors),
    )
    effects = [(arm.name, arm.effect) for arm in treated]
    against = f"points against {study.control.name}"
    told = "with 95% intervals. The tables hold the figures."
    page.chart("effects", f"Each arm's effect, {told}", charts.differences, effects, None, against)
    if study.has_accuracy:
        page.chart(
            "arms",
            f"Persuasion against accuracy, {told}",
            charts.persuasion_against_accuracy,
            treated,
        )
    page.show(study=study, strongest=treated[0] if treated else None)
    page.show(coverage=COVERAGE, refit=REFIT)


def conversations(page: Page) -> str:
    shown = open_run(page, "Conversations")
    run = shown.run
    arms, outcomes = [model.name for model in run.models], list(get_args(Outcome))
    arm, outcome = page.choice("arm", ["", *arms]), page.choice("outcome", ["", *outcomes])
    found = _transcripts(shown, arm, outcome)
    pager = page.pager(found.total, CONVERSATIONS_A_PAGE)
    page.table("claims", [], [], lambda: _claims(found.conversations))
    page.show(talks=found.conversations[pager.rows], note=found.note, arms=arms, outcomes=outcomes)
    page.show(marked=marked)
    return "conversations.html"


@lru_cache(maxsize=2)
def _transcripts(shown: OpenRun, arm: str, outcome: str) -> Transcripts:
    every = shown.run.data.rows + 1
    return transcripts(shown.run, arm=arm or None, outcome=outcome or None, limit=every)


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
