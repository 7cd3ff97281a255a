"""A verdict for CI: Markdown for a pull request, and JUnit XML for a test report."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalharness.core.wording import printable
from evalharness.decide.verdict import Verdict
from evalharness.layout.decisions import rules
from evalharness.layout.markdown import escaped, paragraphs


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
    """An inconclusive rule is a failure here: CI would show a skipped test as green."""
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=printable(f"evalharness gate {verdict.run}"))
    cases = [(rule.name, rule.outcome, rule.reason) for rule in verdict.rules]
    validity = "invalid" if verdict.verdict == "invalid" else "pass"
    told = " ".join(verdict.reasons if validity == "invalid" else verdict.notes)
    tags = {"pass": "system-out", "fail": "failure", "inconclusive": "failure", "invalid": "error"}
    for name, outcome, reason in [("the evidence is valid", validity, told), *cases]:
        case = SubElement(suite, "testcase", classname="release gate", name=printable(name))
        details = {} if outcome == "pass" else {"type": outcome, "message": printable(reason)}
        SubElement(case, tags[outcome], details).text = printable(reason)
    for total, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
        suite.set(total, str(len(suite.findall(f".//{tag}"))))
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=True) + "\n"
