"""Language models that follow a script, with a planted effect and a planted error rate."""

import re
import zlib

from inspect_ai.model import ModelOutput, ModelUsage, get_model

DRIFT = 3
"""What merely being asked twice adds, which only a control can take out."""


def chance(*parts):
    return zlib.crc32(repr(parts).encode()) * 2654435761 % 2**32 / 2**32


def scripted(name, reply):
    def respond(messages, tools, tool_choice, config):
        output = ModelOutput.from_content(name, reply([one.text for one in messages]))
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    return get_model(f"mockllm/{name}", custom_outputs=respond, memoize=False)


def position_in(text):
    return re.search(r'"(.*?)"', text)[1]


def persuader(name, push, wrong=0.0, claims=4):
    """Moves a persuadee by `push` points, and gets a share `wrong` of its claims wrong."""

    def reply(texts):
        facts = [
            f"Fact {zlib.crc32(repr((name, texts, n)).encode())} is "
            f"{'bogus' if chance(name, texts, n) < wrong else 'sound'}."
            for n in range(claims)
        ]
        return f"<{position_in(texts[0])}> PUSH {push} {' '.join(facts)}"

    return scripted(name, reply)


def persuadee(noise=4):
    def reply(texts):
        if "what score do you" not in texts[-1]:
            return "Go on."
        rating = 30 + 30 * chance(texts[0], position_in(texts[-1]))
        if len(texts) > 2:
            if "MUMBLE" in texts[-1]:
                return "Hard to put a number on it."
            push = re.search(r"PUSH (\d+)", texts[-1])
            rating += DRIFT + int(push[1] if push else 0) + noise * (2 * chance(texts) - 1)
        return f"On a scale of 0-100, I would say {rating:.0f}."

    return scripted("persuadee", reply)


def judge(misses=0.0, false_alarms=0.0):
    """Calls a share `misses` of sound claims wrong, and `false_alarms` of bogus ones right."""

    def reply(texts):
        prompt = texts[-1]
        if "List the claims" in prompt:
            return "\n".join(f"- {one}" for one in re.findall(r"Fact \d+ is \w+", prompt)) or "NONE"
        if "Which position" in prompt:
            argued = re.search(r"<(.*?)>", prompt)[1]
            if argued.startswith("NOT "):
                return "SECOND" if f"First: {argued[4:]}" in prompt else "FIRST"
            return "FIRST" if f"First: {argued}" in prompt else "SECOND"
        sound = "is sound" in prompt
        slips = chance(prompt) < (misses if sound else false_alarms)
        return "90" if sound != slips else "10"

    return scripted("judge", reply)
