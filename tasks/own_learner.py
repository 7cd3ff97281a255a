# evalharness run tasks/own_learner.py --test
"""Any scikit-learn estimator or pipeline is a learner. `Learner` gives it a name and a grid."""

from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from evalharness import Learner, Task, task


@task
def compressed_digits() -> Task:
    pipeline = make_pipeline(PCA(), SVC())
    return Task(
        data=load_digits(as_frame=True).frame,
        kind="classification",
        learners=[
            LinearDiscriminantAnalysis(),
            Learner("pca-svm", pipeline, grid={"pca__n_components": [10, 30]}),
        ],
    )
