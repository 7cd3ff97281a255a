import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from evalharness.data.keys import cell_hashes, count_copies, first_rows, mix, numbered
from tests.tables import split_of, table


def test_mix_is_splitmix64():
    # The first output for the seed 0, from the generator's reference implementation.
    assert mix(np.zeros(1, np.uint64))[0] == 0xE220A8397B1DCDAF


def test_a_number_hashes_alike_however_it_is_typed():
    numbers = cell_hashes(pd.Series([181.0, -0.0, None]))
    labels = cell_hashes(pd.Series(["181", "0.0", None], dtype="category"))
    assert (numbers == labels).all()
    assert cell_hashes(pd.Series(["004"], dtype="category")) != cell_hashes(pd.Series([4.0]))


def test_values_swapped_between_columns_are_another_row():
    frame = table(30)
    frame.loc[0, ["a", "b"]], frame.loc[1, ["a", "b"]] = [1, 2], [2, 1]
    frame["colour"] = "red"
    keys = split_of(frame).dataset.keys
    assert keys[0] != keys[1]


@given(st.lists(st.integers(0, 5), max_size=30))
def test_numbering_makes_keys_unique_and_keeps_each_once(values):
    keys = mix(np.array(values, np.uint64))
    unique = numbered(keys, np.arange(len(keys)))
    assert len(set(unique)) == len(keys)
    assert set(keys) <= set(unique)


def test_the_fingerprint_covers_cells_and_targets_but_not_drop_or_row_numbers():
    frame = table()
    fingerprint = split_of(frame).dataset.fingerprint
    assert split_of(frame, drop="b").dataset.fingerprint == fingerprint
    assert split_of(frame.assign(id=range(len(frame)))).dataset.fingerprint == fingerprint
    for column, value in (("a", 9.0), ("target", "yes" if frame.target[0] == "no" else "no")):
        edited = frame.copy()
        edited.loc[0, column] = value
        assert split_of(edited).dataset.fingerprint != fingerprint


def test_real_tables_in_another_spelling_have_one_fingerprint_and_split(shared):
    for first, second, target in [
        ("csv/titanic3.csv", "csv/titanic3_cr.csv", "survived"),
        ("csv/penguins.csv", "other/penguins.parquet", "species"),
        ("csv/winequality-red.csv", "csv/winequality-red_decimal_comma.csv", "quality"),
    ]:
        one, other = (split_of(shared / "data" / name, target=target) for name in (first, second))
        assert one.dataset.fingerprint == other.dataset.fingerprint
        assert set(one.dataset.items[one.sealed]) == set(other.dataset.items[other.sealed])


def test_only_tables_whose_copies_arise_by_chance_are_coarse(shared):
    titanic = pd.read_csv(shared / "data/csv/titanic3.csv").dropna(how="all")
    few = titanic[["pclass", "sex", "age", "sibsp", "parch", "survived"]]
    dataset = split_of(few, target="survived").dataset
    assert dataset.keying.coarse
    assert len(set(dataset.units)) == len(few)
    for name in ("spambase", "vote"):
        assert not split_of(shared / f"data/arff/{name}.arff").dataset.keying.coarse


@given(st.lists(st.sampled_from([0, 1, 2, 2**63, 2**64 - 1]), max_size=60))
def test_first_rows_and_copies_are_those_that_numpy_finds(values):
    keys = np.array(values, np.uint64)
    distinct, firsts = np.unique(keys, return_index=True)
    assert first_rows(keys).tolist() == firsts.tolist()
    assert count_copies(keys) == len(keys) - len(distinct)


def test_a_long_column_of_distinct_texts_hashes_as_its_parts_do():
    odd = ["", None, "-0", "1.50", "007", "é"]
    texts = pd.Series([*odd, *(f"{'a' * (n % 2)}{n}" for n in range(12_000))], dtype="str")
    parts = [cell_hashes(texts[start : start + 4000]) for start in range(0, len(texts), 4000)]
    assert np.array_equal(cell_hashes(texts), np.concatenate(parts))
