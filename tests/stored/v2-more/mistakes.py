from evalharness import scorer


@scorer(higher_is_better=False, bounds=(0, 1))
def mistakes(target, prediction):
    return target != prediction
