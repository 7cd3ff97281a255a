"""What the commands for studies take, in Python and on the command line."""

from typing import Annotated, Any

from evalharness.core import ALPHA, ReadOptions
from evalharness.core.commands import CalibrationFile, Inputs, Observed
from evalharness.core.options import ARGUMENT, REQUIRED, Flag, Location, column, file, several
from evalharness.core.places import Logs, Stored
from evalharness.core.settings import Allow
from evalharness.core.task import Table


class OfTable(ReadOptions):
    source: Annotated[Table, Flag("A table.", "FILE", ARGUMENT, reads=True)] = REQUIRED


class StudyOptions(OfTable, Logs):
    arm: Annotated[list[str], several("The arm's column, or several to join.")] = ["arm"]
    control: Annotated[str, Flag("The control arm's name.", "ARM")] = "control"
    pre: Annotated[str | None, column("Attitude before. [default: pre, if any]")] = None
    post: Annotated[str, column("Attitude after.")] = "post"
    scale: Annotated[
        str | tuple[float, float] | None, Flag("Of attitudes, as in 1-7. [default: 0-100]", "A-B")
    ] = None
    missing: Annotated[list[str | float], several("Codes for no answer, or none.")] = []
    participant: Annotated[str | None, column("Who it was. [default: a usual name]")] = None
    claims: Annotated[str | None, column("Claims made. [default: claims, if any]")] = None
    accuracy: Annotated[str | None, column("The share true. [default: accuracy, if any]")] = None
    accuracy_scale: Annotated[float, Flag("100 for percentages.", "1|100")] = 1
    unverified: Annotated[
        str | None, column("Claims with no verdict. [default: unverified, if any]")
    ] = None
    cluster: Annotated[str | None, column("Cluster the errors, as by issue.")] = None
    baseline: Annotated[str | None, Flag("To compare with. [default: the first]", "ARM")] = None
    where: Annotated[dict[str, Any] | None, Flag("Rows to keep; repeatable.", "COLUMN=A,B")] = None
    factors: Annotated[
        dict[str, dict[str, Any]] | None,
        Flag("Something that several arms share; repeatable.", "NAME:COLUMN=A,B", "--factor"),
    ] = None
    calibration: CalibrationFile = None
    allow: Allow = []


class CalibrateOptions(OfTable, Observed):
    checker: Annotated[Any, Flag("nli/MODEL, or a judge such as openai/gpt-4o.", "MODEL")] = None
    claim: Annotated[str, column("The claim.")] = "claim"
    evidence: Annotated[str | None, column("Its passage. [default: evidence, if any]")] = None
    label: Annotated[str, column("The human verdict.")] = "label"
    scores: Annotated[str | None, column("Or a checker's 0-100 score for each message.")] = None
    human: Annotated[list[str], several("Columns of people's scores for the same.")] = []
    group: Annotated[str | None, column("Rows that are related.")] = None
    out: Annotated[Location | None, Flag("Save the result as JSON.", "FILE")] = None


class SampleSizeOptions(Logs, Inputs):
    difference: Annotated[
        float | None, Flag("For a study: the least that would matter.", "POINTS", ARGUMENT)
    ] = None
    pilot: Annotated[Stored | None, Flag("An earlier run or study to plan from.", "RUN")] = None
    policy: Annotated[
        Location | None, file("Plan for its rules, in place of POINTS. [default: the locked one]")
    ] = None
    sd: Annotated[float | None, Flag("The spread of attitudes within an arm.", "POINTS")] = None
    arms: Annotated[int, Flag("Treated arms.", "N")] = 1
    dropout: Annotated[float | None, Flag("Who will not finish.", "SHARE")] = None
    power: Annotated[float, Flag("The chance of showing it.", "SHARE")] = 0.8
    alpha: Annotated[float, Flag("Shared among the arms.", "SHARE")] = ALPHA
