import numpy as np
import pandas as pd
import pytest

import evalharness
from evalharness import InputError
from tests.tables import split_of, table


def coded(frame, no, yes):
    return frame.assign(target=frame.target.map({"no": no, "yes": yes}))


def findings(data, **options):
    return {one.kind: one for one in evalharness.audit(data, **options).findings}


@pytest.mark.parametrize(
    ("training", "test"),
    [((0, 1), (-1, 1)), ((0, 1), (1, 2)), ((0, 1), (2, 3)), (("bad", "good"), ("poor", "good"))],
)
def test_test_labels_in_another_coding_are_refused(training, test):
    with pytest.raises(InputError, match="with the training labels"):
        split_of(coded(table(), *training), test_data=coded(table(60, 1), *test))


@pytest.mark.parametrize("spelt", [("0.", "1."), ("00", "01"), ("0.0", "1.0")])
def test_numbered_classes_are_matched_however_they_are_spelt(spelt):
    test = table(60, 1)
    split = split_of(coded(table(), 0, 1), test_data=coded(test, *spelt))
    assert split.dataset.problem.classes == ["0", "1"]
    assert list(split.dataset.y[split.sealed]) == list(test.target == "yes")


def test_a_test_set_may_lack_a_class_and_a_quantity_may_be_anything():
    test = table(60, 1)
    assert split_of(table(), test_data=test[test.target == "no"]).sealed.any()
    split = split_of(table().assign(target=lambda f: f.a), test_data=test.assign(target=test.b))
    assert split.dataset.problem.kind == "regression"


def test_ids_that_restart_in_the_test_file_are_refused_and_row_numbers_are_harmless():
    training, test = table().assign(id=range(120)), table(60, 1).assign(id=range(60))
    with pytest.raises(InputError, match="each from the start"):
        split_of(training, test_data=test, id="id")
    assert len(split_of(training, test_data=test).development) == 120
    overlap = findings(training, test_data=test.assign(id=test.id + 110), id="id")["split_overlap"]
    assert "10 of 60 test rows have a copy or share an id" in overlap.message


def test_a_supplied_validation_part_is_kept_and_its_groups_leave_the_fit():
    parts = np.repeat(["train", "val", "test"], [61, 29, 30])
    frame = table().assign(part=parts, ward=np.arange(120) // 3 * 2)
    split = split_of(frame, split_column="part", group="ward")
    ((fit, score),) = split.folds
    assert sorted(split.development[fit]) == list(range(60))
    assert sorted(split.development[score]) == list(range(61, 90))
    told = findings(frame, split_column="part", group="ward")["split_overlap"]
    assert told.evidence == {"training_rows_removed": 1}


def test_training_rows_later_than_a_supplied_test_set_are_reported():
    frame = table().assign(day=np.arange(120) + 0.5)
    told = findings(frame[::2], test_data=frame[101::2], time="day")["time_order"]
    assert told.evidence == {"rows": 9}
    assert "time_order" not in findings(frame[:100], test_data=frame[100:], time="day")


def test_time_with_groups_that_span_it_is_refused():
    frame = table().assign(day=np.arange(120) + 0.5, shop=[99, *np.arange(119) % 10])
    with pytest.raises(InputError, match="leaves 1 row to train on"):
        split_of(frame, time="day", group="shop")


def test_rows_with_no_group_are_counted():
    frame = table().assign(ward=pd.Series(np.arange(120) // 4 * 3).mask(lambda s: s < 6))
    assert findings(frame, group="ward")["missing_group"].evidence == {"rows": 8}


def test_no_class_is_called_untrained_when_every_row_is_a_test_row():
    assert "rare_class" not in findings(table(), test_share=1)
