"""The provider `scripted`, whose models answer alike however and whenever they are asked."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from inspect_ai.model import ModelAPI, ModelOutput, ModelUsage, modelapi
from inspect_ai.solver import TaskState
from inspect_ai.solver._task_state import sample_state

SKILLS = {"old": 0.45, "new": 0.75, "helper": 0.5}
SCRIPTS: dict[str, Callable] = {}
"""For each model's name, a function from a `Turn` to its reply."""


@dataclass
class Turn:
    model: str
    messages: list
    state: TaskState

    def __post_init__(self):
        self.dice = random.Random(f"{self.model} {self.state.sample_id} {self.state.epoch}")

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)

    @property
    def target(self):
        return self.state.target[0]

    def either(self, good, *bad):
        return good if self.dice.random() < SKILLS[self.model] else self.dice.choice(bad)


@modelapi("scripted")
class Scripted(ModelAPI):
    def __init__(self, model_name, base_url=None, api_key=None, config=None, **_):
        super().__init__(model_name, base_url, api_key, [], config)

    async def generate(self, input, tools, tool_choice, config):
        reply = SCRIPTS[self.model_name](Turn(self.model_name, input, sample_state()))
        if isinstance(reply, str):
            reply = ModelOutput.from_content(self.model_name, reply)
        reply.usage = ModelUsage(input_tokens=10, output_tokens=2, total_tokens=12)
        return reply

    async def count_text_tokens(self, text):
        return len(text.split())
