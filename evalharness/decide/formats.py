"""A verdict for CI: Markdown for a pull request, and JUnit XML for a test report."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalharness.core.wording import printable
from evalharness.decide.verdict import Verdict
from evalharness.layout.decisions import rules
from evalharness.layout.markdown import escaped, paragraphs

Case = tuple[str, str, str]
"""A name, an outcome and the reason for it."""


def to_markdown(verdict: Verdict) -> str:
    policy = verdict.policy
    source = f", policy {policy.name} ({policy.digest[:12]})" if policy else ""
    parts = [
        f"### {escaped(verdict.headline)}",
        "\n".join(f"- {escaped(reason)}" for reason in verdict.reasons),
        *paragraphs(rules(verdict.rules)),
        escaped(" ".join([f"Run {verdict.run}{source}.", *verdict.notes])),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def to_junit(verdict: Verdict) -> str:
    return junit({f"evalharness gate {verdict.run}": cases_of(verdict)})


def cases_of(verdict: Verdict) -> list[Case]:
    validity = "invalid" if verdict.verdict == "invalid" else "pass"
    told = " ".join(verdict.reasons if validity == "invalid" else verdict.notes)
    cases = [(rule.name, rule.outcome, rule.reason) for rule in verdict.rules]
    return [("the evidence is valid", validity, told), *cases]


def junit(suites: dict[str, list[Case]]) -> str:
    """An inconclusive rule is a failure here: CI would show a skipped test as green."""
    root = Element("testsuites")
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
