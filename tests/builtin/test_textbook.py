import pytest

from evalharness import InputError, run
from evalharness.builtin.textbook import quadrant, xor


def accuracy(record, name):
    return record.model(name).metrics["validation"]["accuracy"].value


def analysis(record, model, name):
    return next(each for each in record.model(model).analyses if each.name == name)


def test_play_tennis_gives_the_textbooks_figures_and_tree():
    record = run("play-tennis", jobs=1)
    assert (record.isolation, record.scored_splits) == ("none", ["train"])
    figures = analysis(record, "id3", "information_gain").figures
    assert {name: found.value for name, found in figures.items()} == pytest.approx(
        {
            "entropy": 0.940,
            "gain: Outlook": 0.246,
            "gain: Humidity": 0.151,
            "gain: Wind": 0.048,
            "gain: Temperature": 0.029,
        },
        abs=0.001,
    )
    for name in ("id3", "c45"):
        assert analysis(record, name, "rules").text.splitlines() == [
            "IF Outlook = Overcast THEN Yes (4 of 4)",
            "IF Outlook = Rain AND Wind = Strong THEN No (2 of 2)",
            "IF Outlook = Rain AND Wind = Weak THEN Yes (3 of 3)",
            "IF Outlook = Sunny AND Humidity = High THEN No (3 of 3)",
            "IF Outlook = Sunny AND Humidity = Normal THEN Yes (2 of 2)",
        ]


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_on_xor_stumps_stay_near_chance_and_pairs_succeed(seed):
    record = run("xor", arguments={"seed": seed}, jobs=1)
    assert max(accuracy(record, "adaboost"), accuracy(record, "real-adaboost")) < 0.58
    assert min(accuracy(record, "conjunction-boost"), accuracy(record, "xor-boost")) > 0.95


def test_a_quadrant_is_one_conjunction():
    record = run("quadrant", learners=["conjunction-boost"], jobs=1)
    assert accuracy(record, "conjunction-boost") > 0.99
    (vote,) = analysis(record, "conjunction-boost", "boosting").text.splitlines()
    _, first, _, a, joint, second, _, b, *_ = vote.split()
    assert (first, joint, second) == ("x1", "AND", "x2")
    assert [float(a), float(b)] == pytest.approx([0.3, 0.65], abs=0.01)


@pytest.mark.parametrize("arguments", [{"rows": 0}, {"noise": -1}, {"seed": -1}, {"rows": 10**9}])
@pytest.mark.parametrize("factory", [xor, quadrant])
def test_impossible_sizes_are_refused(factory, arguments):
    with pytest.raises(InputError, match="at least 10 rows"):
        factory(**arguments)
