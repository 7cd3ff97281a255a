import pytest
from sklearn.metrics import log_loss, mean_absolute_error

import evalharness
from evalharness import InputError


def scored(path, text, metric, **options):
    path.write_text(text)
    return evalharness.score(path, **options).models[0].metrics["test"][metric].value


@pytest.mark.parametrize("names", ["P_FRAUD,P_OK", "P Fraud,P Ok"])
def test_probabilities_are_found_in_any_letter_case(tmp_path, names):
    text = f"target,{names},P value\nfraud,0.9,0.1,3\nok,0.4,0.6,4\nok,0.2,0.8,5\n"
    expected = log_loss([1, 0, 0], [0.9, 0.4, 0.2])
    assert scored(tmp_path / "p.csv", text, "log_loss") == pytest.approx(expected)


def test_decimal_commas_are_asked_about_and_then_read(tmp_path):
    text = "target;prediction\n1,5;1,25\n2;2,5\n1.000,5;998\n"
    with pytest.raises(InputError, match="--decimal ,"):
        scored(tmp_path / "p.csv", text, "mae")
    expected = mean_absolute_error([1.5, 2, 1000.5], [1.25, 2.5, 998])
    assert scored(tmp_path / "p.csv", text, "mae", decimal=",") == pytest.approx(expected)
