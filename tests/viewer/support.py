"""A visitor without a browser, and runs for it to look at."""

import io
import operator
import re
import shutil

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup
from starlette.testclient import TestClient

import evalharness
from evalharness.viewer.app import create_app

POLICY = 'baseline = "dummy"\nrules = [{ metric = "accuracy", better_by = 0.05 }]\n'
CHEAP = {"learners": ["logistic", "naive-bayes"], "jobs": 1}


class Visitor:
    def __init__(self, logs):
        self.client = TestClient(create_app(logs), base_url="http://127.0.0.1")

    def get(self, address, status=200, **query):
        reply = self.client.get(address, params=query or None)
        assert reply.status_code == status, reply.text[-1500:]
        return reply

    def page(self, address, status=200, **query):
        return BeautifulSoup(self.get(address, status, **query).text, "html.parser")

    def settled(self, address):
        """The page once its data has been read, as the browser's script would refresh it."""
        for _ in range(200):
            if not (page := self.page(address)).select("main[data-live]"):
                return page
        raise AssertionError("the data was never read")

    def csv(self, address, name, **query):
        content = self.get(address, csv=name, **query).content
        return pd.read_csv(io.BytesIO(content), keep_default_na=False, dtype={"Id": str})


def text(element):
    return " ".join(element.get_text(" ").split())


def rows(page, name):
    return [list(map(text, row.select("td"))) for row in page.select(f"#{name}-table tbody tr")]


def patients(count=300):
    """`serial` is unique, so that a page which shows a row gives it away."""
    random = np.random.default_rng(0)
    dose, age = random.normal(size=(2, count)).round(3)
    is_ill = 2 * dose + age + random.normal(size=count) > 0.5
    return pd.DataFrame(
        {
            "serial": [f"serial-{number:04}" for number in range(count)],
            "dose": dose,
            "age": age,
            "ward": random.choice(["east", "west"], count),
            "target": np.where(is_ill, "ill", "well"),
        }
    )


def learner_run(folder, logs, **options):
    patients().to_csv(folder / "patients.csv", index=False)
    usual = CHEAP | {"id": "serial", "by": ["ward"], "log_dir": logs}
    return evalharness.run(folder / "patients.csv", **usual | options)


def gated_run(folder, logs):
    (folder / "policy.toml").write_text(POLICY)
    run = learner_run(folder, logs, policy=folder / "policy.toml", test=True)
    assert evalharness.gate(run).verdict == "pass"
    return run


def copied(run, logs):
    """The run and its ledger, in a log folder that a test may damage."""
    shutil.copytree(run.path.parent, logs)
    return evalharness.load_run(run.id, logs)


def language_run(logs):
    from tests.llm.support import scripted

    def calculator(name, fails_at):
        def reply(question):
            left, word, right = re.search(r"(\d+) (\w+) (\d+)", question).groups()
            work = {"plus": operator.add, "minus": operator.sub, "times": operator.mul}[word]
            return str(work(int(left), int(right)) + (word == fails_at))

        return scripted(name, reply)

    models = [calculator("old", "times"), calculator("new", None)]
    options = {"arguments": {"questions": 40}, "by": ["operation"], "test": True, "jobs": 1}
    return evalharness.run("arithmetic", model=models, log_dir=logs, **options)


def simulated_study(logs):
    from tests.studies.scripted import judge, persuadee, persuader

    models = [persuader("mild", 5, wrong=0.1), persuader("strong", 10, wrong=0.5)]
    arguments = {"persuadee": persuadee(), "checker": judge(), "personas": 1, "turns": 1}
    return evalharness.run("persuasion", model=models, arguments=arguments, log_dir=logs)
