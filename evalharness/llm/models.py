"""From a model's name to an Inspect model that is safe to leave running."""

import re
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from dotenv import find_dotenv, load_dotenv
from inspect_ai.model import (
    GenerateConfig,
    Model,
    ModelInfo,
    get_model,
    get_model_info,
    set_model_info,
)
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from evalharness.core import InputError, describe, unknown
from evalharness.core.digests import digest_of, file_digest
from evalharness.core.errors import invalid
from evalharness.core.secrets import redact, remember, without_secrets

PATIENCE = GenerateConfig(max_retries=5, attempt_timeout=600)
"""Inspect would retry for ever."""
WIDEN_UP_TO = 2_000_000_000
_DELIVERY = {
    *("max_retries", "max_transient_retries", "timeout", "attempt_timeout", "max_connections"),
    *("adaptive_connections", "stream_idle_timeout"),
}
_MARKUP = re.compile(r"\[/?(?:bold|blue|red)\]|ERROR: ")
_networks: WeakValueDictionary[str, Any] = WeakValueDictionary()


def generation(given: dict[str, Any], own: GenerateConfig, seed: int | None) -> GenerateConfig:
    """The user's settings over the task's own, over ours. With no seed, replies should vary."""
    for name in given.keys() - GenerateConfig.model_fields.keys():
        raise unknown("generation setting", name, GenerateConfig.model_fields)
    steady = GenerateConfig() if seed is None else GenerateConfig(temperature=0, seed=seed)
    try:
        return PATIENCE.merge(steady).merge(own).merge(GenerateConfig(**given))
    except ValidationError as error:
        raise invalid("generation setting", error) from error


def shaping(config: GenerateConfig) -> dict[str, Any]:
    """The settings that can change a reply."""
    return config.model_dump(mode="json", exclude_none=True, exclude=_DELIVERY)


@dataclass(frozen=True)
class Speaker:
    """A language model with its settings. It is connected, or loaded, only when it is needed."""

    spec: str | Model
    arguments: dict[str, Any]
    config: GenerateConfig

    @property
    def name(self) -> str:
        return str(self.spec)

    @property
    def is_local(self) -> bool:
        return isinstance(self.spec, str) and self.spec.startswith("hf/")

    @property
    def settings(self) -> GenerateConfig:
        """A model that was made in Python keeps the settings that it was given."""
        if isinstance(self.spec, Model):
            return self.config.merge(self.spec.config)
        if self.is_local and self.config.attempt_timeout == PATIENCE.attempt_timeout:
            # An abandoned attempt would go on computing, beside its retry.
            return self.config.model_copy(update={"attempt_timeout": None})
        return self.config

    def identity(self) -> dict[str, Any]:
        """What would be run. A missing key, package or model is refused here."""
        found = {
            "model": self.name,
            "arguments": to_jsonable_python(without_secrets(self.arguments), fallback=_kind_of),
            "generate": shaping(self.settings),
        }
        if self.is_local:
            return found | {"weights": self._weights}
        address = self.load().api.base_url
        return without_secrets(found | {"address": address and redact(address)})

    def load(self) -> Model:
        load_dotenv(find_dotenv(usecwd=True))  # as `inspect eval` does, for keys kept there
        arguments = dict(self.arguments)
        if self.is_local:
            # The provider samples by default, which fails at temperature 0.
            arguments.setdefault("do_sample", self.config.temperature != 0)
            quieten_transformers()
        try:
            model = get_model(self.spec, config=self.settings, memoize=False, **arguments)
        except Exception as error:
            cause = cause_of(error)
            raise InputError(redact(f"Cannot use the model {self.name}: {cause}")) from None
        remember(model.api.api_key)
        if self.is_local:
            # Looking up a name that it does not know, Inspect would load the weights again.
            set_model_info(self.name, get_model_info(model) or ModelInfo())
            model.api.model = self._shared(model.api.model)  # type: ignore[attr-defined]
        if self.name.startswith("mockllm/"):
            # It would fetch a tokenizer, only to count the tokens of a made-up reply.
            model.api.count_text_tokens = _count_words  # type: ignore[method-assign]
        return model

    def _shared(self, network: Any) -> Any:
        """One copy of the weights, though a model be under test, persuadee and checker at once."""
        network = _networks.setdefault(repr((self.name, self._weights, self.arguments)), network)
        if not {"dtype", "torch_dtype"} & self.arguments.keys():
            _widen_on_cpu(network)
        return network

    @cached_property
    def _weights(self) -> str:
        if not all(map(find_spec, ("torch", "transformers", "accelerate"))):
            raise InputError(f"{self.name} needs torch: pip install torch transformers accelerate.")
        from huggingface_hub import hf_hub_download

        place = self.arguments.get("model_path") or self.name.removeprefix("hf/")
        if Path(place).is_dir():
            files = (path for path in Path(place).iterdir() if path.is_file())
            return digest_of({path.name: file_digest(path) for path in files})
        try:
            revision, token = map(self.arguments.get, ("revision", "api_key"))
            config = hf_hub_download(place, "config.json", revision=revision, token=token)
        except Exception as error:
            raise InputError(redact(f"Cannot fetch {place}: {describe(error)}")) from None
        return Path(config).parent.name


def cause_of(error: Exception) -> str:
    """What one of Inspect's errors says, without its markup."""
    return _MARKUP.sub("", describe(error).partition(": ")[2])


def quieten_transformers() -> None:
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def _widen_on_cpu(network: Any) -> None:
    """Most processors emulate 16-bit arithmetic, slowly. A large model is left, to save memory."""
    if network.device.type == "cpu" and network.num_parameters() <= WIDEN_UP_TO:
        network.float()


def _kind_of(value: object) -> str:
    return type(value).__name__


async def _count_words(text: str) -> int:
    return len(text.split())
