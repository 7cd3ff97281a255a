# evalharness run tasks/noisy_images.py && evalharness analyse latest --with pixel-noise --all
"""How much of what speckles cost can an Ising denoiser or a Hopfield memory win back?"""

import pandas as pd
from scipy.ndimage import zoom
from sklearn.datasets import load_digits

from evalharness import SplitRule, Task, task


@task
def two_tone_digits(side: int = 24) -> Task:
    """Enlarged, since to the denoiser a stroke one pixel wide is noise."""
    digits = load_digits()
    images = zoom(digits.images, (1, side / 8, side / 8), order=1) > 7
    table = pd.DataFrame(images.reshape(len(images), -1), dtype=float).add_prefix("pixel")
    return Task(
        data=table.assign(digit=digits.target),
        target="digit",
        kind="classification",
        image_shape=(side, side),
        split=SplitRule(cv=0),
        learners=["hopfield", "tree", "naive-bayes"],
        metric="accuracy",
    )
