"""Lists of items, and of those that changed between two models."""

from typing import Any

PREVIEW = 160
TITLES = {
    "id": "Id",
    "row": "Row (from 0)",
    "image": "Image",
    "text": "Text",
    "question": "Question",
    "target": "Target",
    "reply": "Reply",
    "grade": "Grade",
    "change": "Change",
}


def flip_titles(model: str, baseline: str) -> dict[str, str]:
    """Each model's columns go by its name."""
    answers = {"baseline_answer": baseline, "answer": model}
    replies = {"baseline_reply": f"Reply of {baseline}", "reply": f"Reply of {model}"}
    return TITLES | answers | replies


def preview(cell: Any) -> Any:
    """The start of a text, on one line."""
    if not isinstance(cell, str):
        return cell
    line = " ".join(cell[: 10 * PREVIEW].split())
    return f"{line[:PREVIEW]}…" if len(line) > PREVIEW or len(cell) > 10 * PREVIEW else line
