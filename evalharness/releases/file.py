"""A release file: tasks, each an ordinary command with a policy of its own."""

import json
import tomllib
from collections import Counter
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, ValidationError

from evalharness.core import InputError, Record, listed, unknown
from evalharness.core.errors import invalid
from evalharness.core.policy import Policy
from evalharness.core.secrets import redact, without_secrets

COMMANDS = ("run", "score", "study", "stored")
_OURS = ("policy", "log_dir", "ledger", "observer", "source", "sources", "test")


class Step(Record):
    """One task, with the file's defaults filled in."""

    name: str
    command: Literal["run", "score", "study", "stored"]
    sources: list[str]
    options: dict[str, JsonValue] = {}
    policy_text: str

    @property
    def policy(self) -> Policy:
        return Policy.parse(self.policy_text)


class _Table(Record):
    model_config = ConfigDict(strict=True, str_strip_whitespace=True)
    name: str = Field(min_length=1)
    policy: dict[str, JsonValue]

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        """A policy's keys stand among the table's own."""
        own = cls.model_fields.keys() - {"policy"}
        for key in given.keys() - own - Policy.model_fields.keys():
            raise unknown("key", key, [*sorted(own), *Policy.model_fields])
        policy = {key: value for key, value in given.items() if key not in own}
        try:
            return cls(policy=policy, **{key: given[key] for key in own & given.keys()})
        except ValidationError as error:
            raise invalid("release file", error) from error


class TaskTable(_Table):
    run: str | None = None
    score: list[str] | str | None = None
    study: str | None = None
    stored: str | None = None
    options: dict[str, JsonValue] = {}

    def step(self, defaults: dict[str, Any], options: dict[str, Any]) -> Step:
        given = [command for command in COMMANDS if getattr(self, command)]
        if len(given) != 1:
            raise InputError(f"It needs exactly one of the keys {listed(COMMANDS)}.")
        if ours := [key for key in self.options if key in _OURS]:
            raise InputError(f"The release itself sets {listed(ours)}. Leave it out of options.")
        if without_secrets(self.options) != self.options:
            raise InputError("The file is stored, so give keys and passwords in the environment.")
        # TOML has no null, so an empty name takes a default away.
        policy = {key: value for key, value in (defaults | self.policy).items() if value != ""}
        source = getattr(self, given[0])
        step = Step(
            name=self.name,
            command=given[0],
            sources=source if isinstance(source, list) else [source],
            options=options | self.options,
            policy_text=as_toml(policy),
        )
        names = [name for name in (step.policy.baseline, step.policy.candidate) if name]
        spoken: list[JsonValue] = [name for name in names if is_language_model(name)]
        if self.run and spoken and not self.options.keys() & {"model", "fitted"}:
            step.options["model"] = spoken
        return step


class ReleaseFile(_Table):
    previous: str | None = None
    """The release whose candidate is this one's baseline."""
    tasks: list[dict[str, Any]] = Field(min_length=1)

    @classmethod
    def parse(cls, text: str) -> Self:
        if redact(text) != text:
            raise InputError("A release file is stored, so keep keys and passwords out of it.")
        try:
            given = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"The release file is not valid TOML: {error}.") from error
        if "tasks" not in given:
            raise InputError("A release file needs [[tasks]]. A lone policy is for `gate`.")
        found = cls.of(given)
        found._refuse_muddles()
        return found

    @property
    def tables(self) -> list[TaskTable]:
        found = []
        for number, given in enumerate(self.tasks, 1):
            try:
                found.append(TaskTable.of(given))
            except InputError as error:
                raise InputError(f"Task {given.get('name', number)}: {error}") from None
        return found

    def _refuse_muddles(self) -> None:
        tables = self.tables
        names = Counter(one.name.casefold() for one in tables)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise InputError(f"More than one task is called {listed(repeated)}. Rename one.")
        if "rules" in self.policy and all("rules" in one.policy for one in tables):
            raise InputError(
                "No task would be held to the file's [[rules]], since each has its own in their "
                "place. Write a task's rules as [[tasks.rules]], below that task."
            )
        if self.previous and "baseline" in self.policy:
            raise InputError("previous gives the baseline. Leave out one of the two.")


def is_language_model(name: str) -> bool:
    return "/" in name


def as_toml(policy: dict[str, Any]) -> str:
    keys = [f"{key} = {_value(policy[key])}" for key in sorted(policy) if key != "rules"]
    rules = policy.get("rules", [])
    if not isinstance(rules, list) or not all(isinstance(rule, dict) for rule in rules):
        raise InputError("Write each rule under [[tasks.rules]], with two brackets.")
    for rule in rules:
        keys += ["", "[[rules]]", *(f"{_key(key)} = {_value(rule[key])}" for key in rule)]
    return "\n".join(keys).strip() + "\n"


def _key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {_value(one)}" for key, one in value.items()) + " }"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
