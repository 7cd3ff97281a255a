from .dataset import Dataset as Dataset
from .dataset import Keying as Keying
from .load import load_dataset as load_dataset
from .split import Split as Split
from .split import make_split as make_split
