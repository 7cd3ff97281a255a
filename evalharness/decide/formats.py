"""A verdict for CI: Markdown for a pull request, and JUnit XML for a test report."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalharness.core.reason import Reason
from evalharness.core.wording import printable
from evalharness.decide.verdict import Decision, Verdict
from evalharness.layout.markdown import escaped, paragraphs

UNFINISHED = Verdict(
    verdict="invalid",
    objections=[Reason.of("quoted", words="The last command ended before it gave a verdict.")],
    run="unknown",
)


def is_a_verdict(content: bytes) -> bool:
    """Whether it was written in one of these formats."""
    return bool(
        re.search(rb'^### (PASS|FAIL|INCONCLUSIVE|INVALID)|suite name="evalharness ', content)
    )


def to_markdown(verdict: Decision) -> str:
    source = verdict.title + (f" ({verdict.basis[:12]})." if verdict.basis else ".")
    parts = [
        f"### {escaped(verdict.headline)}",
        "\n".join(f"- {escaped(reason)}" for reason in verdict.reasons),
        *paragraphs(verdict.table),
        escaped(" ".join([source, *verdict.notes])),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def to_junit(verdict: Decision) -> str:
    """An inconclusive rule is a failure here: CI would show a skipped test as green."""
    root, suites = Element("testsuites"), verdict.suites
    tags = {"pass": "system-out", "fail": "failure", "inconclusive": "failure", "invalid": "error"}
    totals = {"tests": "testcase", "failures": "failure", "errors": "error"}
    for title, cases in suites.items():
        suite = SubElement(root, "testsuite", name=printable(title))
        # CI tells cases apart by class and name, whatever their suite.
        group = printable(title) if len(suites) > 1 else "release gate"
        for name, outcome, reason in cases:
            case = SubElement(suite, "testcase", classname=group, name=printable(name))
            details = {} if outcome == "pass" else {"type": outcome, "message": printable(reason)}
            SubElement(case, tags[outcome], details).text = printable(reason)
        for total, tag in totals.items():
            suite.set(total, str(len(suite.findall(f".//{tag}"))))
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=True) + "\n"
