import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import evalharness
from evalharness import Task
from evalharness.data import load_dataset
from evalharness.data.near_copies import NearCopies
from evalharness.data.withheld import withheld_rows
from evalharness.runner.reopening import reread
from tests.cases import saved_at
from tests.tables import split_of

NUMBERS = list("abcdef")


def cases(rows, rng):
    frame = pd.DataFrame(rng.normal(size=(rows, 6)), columns=NUMBERS)
    return frame.assign(target=rng.choice(["no", "yes"], rows))


def batch(frame, rng):
    return frame.assign(batch=rng.choice(["jan", "feb", "mar"], len(frame)))


def exported(frame, rng):
    return frame.assign(at=pd.to_datetime(rng.integers(10**7, size=len(frame)), unit="s"))


def jitter(frame, rng, size=0.001):
    return frame.assign(**{n: frame[n] + size * rng.normal(size=len(frame)) for n in NUMBERS})


def more_jitter(frame, rng):
    return jitter(frame, rng, 0.005)


def saved_again(frame, rng):
    ways = [lambda x: x, lambda x: float(np.float32(x)), lambda x: round(x, 6)]
    chosen = rng.choice([*ways, lambda x: float(f"{x:.15g}")], len(frame))
    return frame.assign(
        **{n: [way(x) for way, x in zip(chosen, frame[n], strict=True)] for n in NUMBERS}
    )


def with_text(frame, rng):
    ways = [str.upper, "RT {}".format, "{}.".format, lambda text: text.replace(" ", "  ")]
    texts = [f"note {case} on the state of this case" for case in frame.index]
    return frame.assign(note=[rng.choice(ways)(text) for text in texts])


def same_sets(one, other):
    return np.array_equal(pd.factorize(one)[0], pd.factorize(other)[0])


@pytest.mark.parametrize("copied, times", [(300, 2), (5, 1), (40, 15)])
@pytest.mark.parametrize(
    "disguises",
    [
        *([one] for one in (batch, exported, jitter, more_jitter, saved_again, with_text)),
        [batch, jitter],
        [batch, exported],
        [with_text, batch, exported, jitter],
    ],
    ids=lambda disguises: "+".join(one.__name__ for one in disguises),
)
def test_the_units_are_the_cases_that_were_copied(disguises, copied, times):
    rng = np.random.default_rng(0)
    frame = cases(400, rng)
    frame = pd.concat([frame, *[frame[:copied]] * times])
    for disguise in disguises:
        frame = disguise(frame, rng)
    assert same_sets(split_of(frame.reset_index(drop=True)).dataset.units, frame.index)


def test_neither_order_nor_targets_matter():
    rng = np.random.default_rng(1)
    frame = batch(jitter(pd.concat([cases(200, rng)] * 3, ignore_index=True), rng, 0.02), rng)
    units = split_of(frame).dataset.units
    order = rng.permutation(len(frame))
    other = frame.iloc[order, ::-1].assign(target=rng.choice(["no", "yes"], len(frame)))
    assert len(set(units)) < len(frame)
    assert np.array_equal(split_of(other.reset_index(drop=True)).dataset.units, units[order])


@pytest.mark.parametrize("rows", [60, 3000])
def test_dense_coarse_and_repeated_measures_are_left_alone(rows):
    rng = np.random.default_rng(rows)
    line, shop = rng.random(rows), np.arange(rows) % 10
    tables = [
        rng.normal(size=(rows, 1)),
        rng.normal(size=(rows, 2)),
        rng.normal(size=(rows, 4)).round(1),
        rng.lognormal(sigma=3, size=(rows, 5)),
        rng.integers(5, size=(rows, 9)),
        rng.integers(2, size=(rows, 4)) + rng.normal(size=(rows, 4)) / 1000,
        np.column_stack([line, line**2, np.exp(line), np.sin(line), 3 * line]),
        rng.normal(size=(rows, 6)).cumsum(axis=0),
    ]
    tables += [np.column_stack([rng.normal(size=(10, 6))[shop], line])] * (rows > 1000)
    for cells in tables:
        frame = pd.DataFrame(cells).add_prefix("x").assign(target=rng.choice(["u", "v"], rows))
        assert not load_dataset(Task(data=frame)).near_copies.pairs.size


def test_an_image_saved_again_as_jpeg_is_the_same_image(tmp_path):
    digits = load_digits()
    for number in range(200):
        image = Image.fromarray(np.uint8(15 * digits.images[number])).resize((32, 32))
        (folder := tmp_path / f"digit{digits.target[number]}").mkdir(exist_ok=True)
        image.save(folder / f"{number}.png")
        if number % 2:
            image.save(saved := io.BytesIO(), "JPEG")
            (folder / f"{number}.jpg").write_bytes(saved.getvalue())
    dataset = load_dataset(Task(data=tmp_path))
    assert same_sets(dataset.units, dataset.frame["file"].astype("str").str[:-4])


def test_rows_that_differ_only_in_dropped_columns_stay_together():
    rng = np.random.default_rng(2)
    frame = pd.concat([cases(100, rng)] * 2)
    noise = {name: rng.normal(size=200) for name in "uvwxyz"}
    split = split_of(frame.assign(**noise).reset_index(drop=True), drop=list(noise))
    assert same_sets(split.dataset.units, frame.index)


def test_vouching_for_a_column_parts_the_rows_and_is_recorded():
    rng = np.random.default_rng(3)
    frame = pd.concat([cases(100, rng)] * 2, ignore_index=True)
    frame["wave"] = np.repeat(["first", "second"], 100)
    assert len(set(split_of(frame, allow=["wave"]).dataset.units)) == 200
    findings = evalharness.audit(frame, allow=["wave"]).findings
    assert [one.resolution for one in findings if one.kind == "near_copies"] == ["allowed"]


def test_near_copies_of_a_fitted_models_training_rows_test_nothing():
    rng = np.random.default_rng(4)
    frame = cases(300, rng)
    model = KNeighborsClassifier(1).fit(frame[NUMBERS], frame.target)
    task = Task(data=frame).with_options(
        fitted={"old": model}, trained_on=[jitter(frame[:100], rng)]
    )
    assert np.array_equal(withheld_rows(task, load_dataset(task))[0], frame.index < 100)


@pytest.mark.parametrize("found_then", [True, False])
def test_a_stored_run_keeps_its_units(found_then, tmp_path, monkeypatch):
    rng = np.random.default_rng(5)
    frame = jitter(pd.concat([cases(60, rng)] * 2), rng)
    frame.to_csv(file := tmp_path / "copies.csv", index=False)
    blind = ("evalharness.data.dataset.find_near_copies", lambda *_: NearCopies())
    with monkeypatch.context() as patch:
        if not found_then:
            patch.setattr(*blind)
        run = evalharness.run(file, learners=["dummy"], jobs=1)
    if found_then:
        monkeypatch.setattr(*blind)
    assert len(set(reread(run)[1].dataset.units)) == (60 if found_then else 120)


def posts(rows, rng):
    texts = [
        " ".join(f"w{word}" for word in words) for words in rng.integers(3000, size=(rows, 12))
    ]
    return pd.DataFrame({"text": texts, "target": rng.choice(["no", "yes"], rows)})


def reposted(*ways):
    """Each third of the rows is written in its own way."""
    return lambda frame, _: frame.assign(
        text=[ways[3 * n // len(frame)](text) for n, text in enumerate(frame.text)]
    )


@pytest.mark.parametrize(
    "make, disguise, learner",
    [
        (cases, batch, "tree"),
        (cases, exported, "tree"),
        (cases, jitter, "tree"),
        (posts, reposted(str, "RT {}".format, "{}.".format), "logistic"),
        (posts, reposted(str, str.upper, lambda text: text.replace(" ", "  ")), "logistic"),
    ],
    ids=["batch", "timestamp", "jitter", "text", "text_case"],
)
def test_random_labels_score_about_a_half(tmp_path, make, disguise, learner):
    rng, file = np.random.default_rng(0), tmp_path / "copies.csv"
    disguise(pd.concat([make(400, rng)] * 3, ignore_index=True), rng).to_csv(file, index=False)
    run = evalharness.run(file, learners=[learner], jobs=1)
    assert 3 * run.split.test_units == run.splits["test"]
    assert 0.38 < run.model(learner).metrics["validation"]["accuracy"].value < 0.62


def test_training_rows_saved_at_15_digits_leave_the_training_side(tmp_path):
    train, test = saved_at(17, tmp_path / "train.csv"), saved_at(15, tmp_path / "test.csv", 200)
    counts = split_of(train, target="y", test_data=test).counts()
    assert (counts["test"], counts["left_out"]) == (200, 200)
