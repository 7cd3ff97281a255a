"""Tables: reading them, giving rows keys, and splitting them."""

from evalharness.data.dataset import Dataset, Keying
from evalharness.data.load import load_dataset
from evalharness.data.split import Split, make_split

__all__ = ["Dataset", "Keying", "Split", "load_dataset", "make_split"]
