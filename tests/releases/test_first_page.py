"""What a reviewer who reads no further than a release's scorecard is told."""

import pandas as pd

import evalharness


def first_page(verdict, tmp_path):
    text = evalharness.report(verdict.release, tmp_path / "r.md").read_text()
    return " ".join(text.partition("Every task and rule")[0].split())


def test_a_tasks_warnings_are_on_it(project, tmp_path):
    project.table()
    table = pd.read_csv(project.folder / "table.csv")
    conflicting = table[:40].assign(y=1 - table["y"])
    pd.concat([table, conflicting]).to_csv(project.folder / "table.csv", index=False)
    verdict = evalharness.release(project.write(project.learning(), top='name = "2"\n'))
    assert "conflicting targets" in first_page(verdict, tmp_path)


def test_a_baseline_that_never_passed_is_on_it(project, tmp_path):
    project.table()
    failed = project.write(project.learning(rule="at_most = 0.1"), top='name = "1"\n')
    first = evalharness.release(failed)
    assert first.verdict == "fail"
    project.table(800)
    task = project.learning(rule="not_worse_by = 0.2").replace('baseline = ""\n', "")
    top = f'name = "2"\nprevious = "{first.release}"\n'
    verdict = evalharness.release(project.write(task, top=top))
    assert "whose verdict was fail" in first_page(verdict, tmp_path)
