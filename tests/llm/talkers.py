"""A judged task, and a new model that regresses on it in a different way for each question."""

import re

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageAssistant,
    ContentReasoning,
    ContentText,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool

from tests.llm.support import number_in, scripted

OLD, NEW = "mockllm/old", "mockllm/new"
WAYS = ("right", "wrong", "long", "refused", "tool", "mended")
BROKEN = ("wrong", "long", "refused", "tool")
MARKUP = '<img src=x onerror="alert(1)">\x1b[31m'
REFUSAL = "I'm sorry, but I can't help with that."
RAMBLE = "=Let me think it over once more.\n" * 300 + "In the end I say zebra."


def way_of(number):
    return WAYS[number % len(WAYS)]


@tool
def multiply():
    async def execute(number: int, by: int):
        """Multiply.

        Args:
            number: A number.
            by: Another.
        """
        return f"product {number * by}"

    return execute


def judged(count=24, **options):
    def grade(prompt):
        is_right = re.search(rf"It is {2 * number_in(prompt)}\.", prompt)
        return "The sum holds. GRADE: C" if is_right else "That is not the double. GRADE: I"

    samples = [Sample(f"Double {n}, please.", target=str(2 * n), id=f"q{n}") for n in range(count)]
    scorer = model_graded_qa(model=scripted("judge", grade))
    solver = [use_tools(multiply()), generate()]
    return Task(dataset=samples, solver=solver, scorer=scorer, name="judged", **options)


def old():
    def reply(question):
        number = number_in(question)
        return "No idea." if way_of(number) == "mended" else f"It is {2 * number}."

    return scripted("old", reply)


def new():
    def speak(input, tools, tool_choice, config):
        number = number_in(input[0].text)
        thought = [ContentReasoning(reasoning="Perhaps add one."), ContentText(text=MARKUP)]
        said = {"wrong": thought, "long": RAMBLE, "refused": REFUSAL, "tool": input[-1].text}
        message = ChatMessageAssistant(content=said.get(way_of(number), f"It is {2 * number}."))
        output = ModelOutput.from_message(message)
        if way_of(number) == "tool" and len(input) == 1:
            output = ModelOutput.for_tool_call("new", "multiply", {"number": number, "by": 3})
        output.usage = ModelUsage(input_tokens=10, output_tokens=2, total_tokens=12)
        return output

    return get_model(NEW, custom_outputs=speak)
