"""Weka's names for learners, so that someone who types one is told ours."""

NEAREST = {
    "AdaBoostM1": "adaboost",
    "BayesNet": "tan",
    "HierarchicalClusterer": "hierarchical",
    "IB1": "knn",
    "IBk": "knn",
    "J48": "c45",
    "LibSVM": "svm",
    "LinearRegression": "linear",
    "LogitBoost": "gradient-boosting",
    "LWL": "lwr",
    "MultilayerPerceptron": "mlp",
    "NaiveBayes": "naive-bayes",
    "RandomForest": "forest",
    "RBFNetwork": "rbf-network",
    "REPTree": "tree",
    "SimpleCart": "tree",
    "SimpleKMeans": "k-means",
    "SimpleLogistic": "logistic",
    "SMO": "svm",
    "SMOreg": "svm",
    "VotedPerceptron": "perceptron",
    "ZeroR": "dummy",
}


def our_name(given: str) -> str | None:
    """For `J48`, `j48` or `weka.classifiers.trees.J48`."""
    wanted = "".join(filter(str.isalnum, given.rpartition(".")[2])).casefold()
    return next((ours for name, ours in NEAREST.items() if name.casefold() == wanted), None)
