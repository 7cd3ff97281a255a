"""The options for language models, and what they spent."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from evalharness.cli import options as shared
from evalharness.cli.options import pairs
from evalharness.cli.printing import say, table

if TYPE_CHECKING:
    from evalharness.core.run import Run

ModelArguments = Annotated[
    list[str] | None,
    Option("-M", metavar="NAME=VALUE", help="An argument for the models' provider; repeatable."),
]


def asking(
    model: Annotated[
        list[str] | None, shared.several("Language models, as Inspect names them: provider/name.")
    ] = None,
    model_args: ModelArguments = None,
    generate: Annotated[
        list[str] | None,
        Option("-G", metavar="NAME=VALUE", help="A setting such as max_tokens=50; repeatable."),
    ] = None,
    roles: Annotated[
        list[str] | None,
        Option("--role", metavar="ROLE=MODEL", help="A helper, such as a grader; repeatable."),
    ] = None,
    prompts: Annotated[
        list[str] | None,
        Option("--prompt", metavar="TEXT|FILE", help="A template around {question}; repeatable."),
    ] = None,
    shots: Annotated[
        int | None, Option(metavar="N", help="Training items to show as examples.")
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="Score only the first N items by hash.")
    ] = None,
    all_items: Annotated[
        bool | None, Option("--all-items", help="Test on every item, as one counted look.")
    ] = None,
    score: shared.ScoreName = None,
    higher_is_better: shared.Direction = None,
    bounds: shared.Bounds = None,
    prices: Annotated[
        list[str] | None,
        Option("--price", metavar="MODEL=IN,OUT", help="Dollars for a million tokens; repeatable."),
    ] = None,
    reuse: Annotated[
        str | None, Option(metavar="RUN", help="Take that run's replies, and ask only the rest.")
    ] = None,
) -> None:
    """Language models"""


def keys(model_args: ModelArguments = None) -> None:
    """Language models"""


def understood(options: dict[str, Any]) -> dict[str, Any]:
    """These options as the API takes them."""
    for name, flag in (("model_args", "-M"), ("generate", "-G")):
        if name in options:
            options[name] = {k: _value(v) for k, v in pairs(flag, options[name]).items()}
    if "roles" in options:
        options["roles"] = pairs("--role", options["roles"])
    if "prices" in options:
        options["prices"] = {
            k: v.split(",") for k, v in pairs("--price", options["prices"]).items()
        }
    if "prompts" in options:
        options["prompts"] = list(map(_template, options["prompts"]))
    return options


def _value(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text.lower() if text in ("True", "False") else text)
    return text


def _template(given: str) -> str:
    """A mistyped file name must not pass for a prompt, so the suffix decides."""
    if given.endswith((".txt", ".md", ".prompt")) and "{question}" not in given:
        return Path(given).read_text(encoding="utf-8-sig").strip()
    return given


def print_language_models(run: "Run") -> None:
    spent = [(model, split, used) for model in run.models for split, used in model.usage.items()]
    if not spent:
        return
    say("\nSpent", bold=True)
    rows = [
        [
            model.name,
            split,
            f"{used.input_tokens:,} + {used.output_tokens:,}",
            f"{used.seconds:,.1f} s",
            "unknown" if used.cost is None else f"${used.cost:,.4f}",
        ]
        for model, split, used in spent
    ]
    table(["model", "on", "tokens in + out", "time", "cost"], rows)
    if reused := sum(used.reused for _, _, used in spent):
        say(f"  {reused:,} replies were kept from an earlier run.", indent=4, dim=True)
    for model in (model for model in run.models if model.usage):
        if len(model.candidates) > 1 and model.status == "ok":
            say(
                f"{model.name}: prompt {model.best + 1} of {len(model.candidates)} is best.",
                indent=2,
            )
        for analysis in model.analyses:
            say(f"{model.name}: {analysis.summary}", indent=2)
