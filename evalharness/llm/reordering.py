"""The same questions with their options in other places."""

from string import ascii_uppercase

from inspect_ai.dataset import Sample

from evalharness.llm.items import question_text
from evalharness.llm.quiz import movable


def reordered(sample: Sample) -> Sample:
    """Every option that can move goes up one place. It is the same sample if none can."""
    choices, question = sample.choices or [], question_text(sample)
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    letters, free = list(ascii_uppercase[: len(choices)]), movable(choices)
    # A question that spells its options out would no longer agree with them.
    if free < 2 or not set(targets) <= set(letters) or all(one in question for one in choices):
        return sample
    order = [*range(1, free), 0, *range(free, len(choices))]
    moved = [letters[order.index(letters.index(one))] for one in targets]
    target = moved[0] if isinstance(sample.target, str) else moved
    return sample.model_copy(update={"choices": [choices[at] for at in order], "target": target})
