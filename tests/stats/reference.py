"""Intervals as statsmodels gives them."""

from statsmodels.stats.proportion import proportion_confint


def wilson_or_exact(hits, n, alpha=0.05):
    """Wilson's ends, or the exact one-sided bounds where those are further."""
    ends = proportion_confint(hits, n, alpha, "wilson")
    ends += proportion_confint(hits, n, 2 * alpha, "beta")
    return min(ends), max(ends)
