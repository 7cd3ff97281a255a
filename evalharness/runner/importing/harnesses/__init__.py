"""Other harnesses' results. Each module reads its tool's files into sheets, and registers that."""

from evalharness.runner.importing.harnesses import alpaca_eval, helm, lm_eval, promptfoo

__all__ = ["alpaca_eval", "helm", "lm_eval", "promptfoo"]
