import pytest

from evalharness.data.readers import ReadOptions, read_table


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(save):
    def saved_and_read(content, name="table.csv", like=None, **options):
        return read_table(save(content, name), ReadOptions(**options), like=like)

    return saved_and_read


@pytest.fixture
def cells():
    """A frame's rows or a column's values as plain lists, with None for a missing cell."""
    return lambda data: data.astype(object).where(data.notna(), None).to_numpy().tolist()
