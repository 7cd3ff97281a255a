"""The number that a label stands for."""

TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def number_meant(label: str) -> float | None:
    try:
        return float(TRUTH.get(label.casefold(), label))
    except ValueError:
        return None
