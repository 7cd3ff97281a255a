"""What helps with typing a command: its `--help`, and completion in a shell."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, Literal

from typer import TyperException
from typer.core import TyperArgument, TyperCommand

import evalharness

_FIRST_AND_LAST = {"Arguments": -2, "Options": -1, "General": 1}


class GroupedCommand(TyperCommand):
    """Lists options under headings, and keeps `--json` to its word when they cannot be parsed."""

    headings: dict[str, str]

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [piece.strip("{").partition("}")[0] for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for one in self.get_params(ctx):
            if isinstance(one, TyperArgument):
                sections["Arguments"].append((one.metavar or "", one.help or ""))
            elif record := one.get_help_record(ctx):
                sections[self.headings.get(one.name or "", "General")].append(record)
        for heading in sorted(sections, key=lambda one: _FIRST_AND_LAST.get(one, 0)):
            records = sections[heading]
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(22), text) for name, text in records], col_max=22)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        as_json = "--json" in args
        try:
            return super().parse_args(ctx, args)
        except TyperException as error:
            from evalharness.cli.printing import print_error

            print_error(f"{error.format_message()}\nSee `{ctx.command_path} --help`.", [], as_json)
            return ctx.exit(2)


def names_of(what: Literal["learners", "scorers"]) -> Callable[[str], list[str]]:
    """Completes the last of some names with commas between them."""

    def complete(incomplete: str) -> list[str]:
        typed = "".join(incomplete.rpartition(",")[:2])
        return [typed + entry.name for entry in evalharness.catalogue(what).entries]

    return complete


def run_ids() -> list[str]:
    return ["latest", *(run.id for run in evalharness.list_runs().runs)]
