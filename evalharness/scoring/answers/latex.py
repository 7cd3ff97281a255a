"""The value of a LaTeX expression. Importing this takes half a second."""

import math
from functools import lru_cache

import sympy
from math_verify import LatexExtractionConfig, parse, parser

_LONGEST = 120
_GREATEST_POWER = 300
_ARITHMETIC = (sympy.Number, sympy.NumberSymbol, sympy.Add, sympy.Mul, sympy.Pow, sympy.log)

# Its time limit needs the main thread and takes over SIGALRM. Limits on size stand in for it.
parser.TIMEOUT_WARNING_SHOWN = True


@lru_cache(maxsize=4096)
def value_of(latex: str) -> float:
    """NaN unless it is arithmetic that comes to one real number."""
    # math-verify works out a binomial as it reads, however large.
    if len(latex) > _LONGEST or "binom" in latex or "choose" in latex or "amma" in latex:
        return math.nan
    found = parse(
        rf"\boxed{{{latex}}}",
        [LatexExtractionConfig(boxed_match_priority=0)],
        fallback_mode="no_fallback",
        extraction_mode="first_match",
        parsing_timeout=None,
    )
    if not found or not isinstance(found[0], sympy.Expr):
        return math.nan
    try:
        for part in sympy.postorder_traversal(found[0]):
            is_vast = part.is_Pow and abs(float(part.exp)) > _GREATEST_POWER
            if is_vast or not isinstance(part, _ARITHMETIC):
                return math.nan
        return float(found[0].evalf(30))
    except (TypeError, ArithmeticError):
        return math.nan
