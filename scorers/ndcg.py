"""A ranking metric: each query's documents are a group, and the target is their relevance."""

import numpy as np
import pandas as pd

from evalharness import scorer

TOP = 10


@scorer(higher_is_better=True, bounds=(0, 1), kinds=("regression",))
def ndcg(target, prediction, groups):
    """NDCG of the top ten, averaged over the queries"""
    documents = pd.DataFrame({"query": groups, "gain": target, "score": prediction})

    def gained(order):
        rank = documents.groupby("query")[order].rank(method="first", ascending=False)
        # Tied documents share their gains, so that the order of the rows cannot help a model.
        shared = documents.groupby(["query", order])["gain"].transform("mean")
        return (shared * (rank <= TOP) / np.log2(rank + 1)).groupby(groups).sum()

    return (gained("score") / gained("gain")).fillna(0)
