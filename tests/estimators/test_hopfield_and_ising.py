from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalharness.estimators import HopfieldClassifier, HopfieldMemory, IsingDenoiser
from evalharness.estimators.hopfield import Network


def spins(*shape, seed=0):
    return np.random.default_rng(seed).choice([-1.0, 1.0], shape)


def flipped(rows, rate, seed=1):
    return np.where(np.random.default_rng(seed).random(rows.shape) < rate, -rows, rows)


@given(st.integers(0, 999), st.integers(1, 14), st.sampled_from(["hebb", "pseudo-inverse"]))
def test_energy_never_rises_and_is_that_of_the_textbooks_weights(seed, count, rule):
    patterns, (state,) = spins(count, 12, seed=seed), spins(1, 12, seed=seed + 1)
    overlaps = np.linalg.pinv(patterns @ patterns.T, rcond=1e-10)
    weights = patterns.T @ (np.eye(count) / 12 if rule == "hebb" else overlaps) @ patterns
    np.fill_diagonal(weights, 0)
    network, start, energies = Network(patterns, rule), state.copy(), []
    for unit in list(range(12)) * 15:
        energies.append(network.energy(state[None])[0])
        assert energies[-1] == pytest.approx(-state @ weights @ state / 2, abs=1e-8)
        state[unit] *= -1 if weights[unit] @ state * state[unit] < -1e-9 else 1
    assert np.diff(energies).max() <= 1e-9
    assert network.recall(start[None]).tolist() == [state.tolist()]


def recalled(load, rule, units=2000):
    patterns = spins(round(load * units), units)
    overlaps = (Network(patterns, rule).recall(patterns[:40]) * patterns[:40]).mean(axis=1)
    return np.mean(overlaps > 0.9)


@pytest.mark.slow
def test_hebbs_rule_collapses_near_014_patterns_a_unit_and_the_pseudo_inverse_does_not():
    # The limit is 0.138 for endless units. A finite network falls a little later, and less sharply.
    assert recalled(0.10, "hebb") == 1
    assert recalled(0.13, "hebb") > 0.8
    assert recalled(0.18, "hebb") < 0.3
    assert recalled(0.22, "hebb") == 0
    assert recalled(0.5, "pseudo-inverse", units=200) == 1


@pytest.mark.parametrize("rule", ["hebb", "pseudo-inverse"])
def test_a_corrupted_pattern_is_restored_and_named(rule):
    patterns, names = spins(6, 150), list("aabbcc")
    images, noisy = (127.5 * (1 + one) for one in (patterns, flipped(patterns, 0.2)))
    assert (HopfieldMemory(rule).fit(images).transform(noisy) == images).all()
    assert list(HopfieldClassifier(rule).fit(images, names).predict(noisy)) == names


EVERY_IMAGE = np.array(list(product([-1.0, 1.0], repeat=16)))
EDGES = [(p, p + 1) for p in range(16) if p % 4 < 3] + [(p, p + 4) for p in range(12)]
AGREEMENT = sum(EVERY_IMAGE[:, p] * EVERY_IMAGE[:, q] for p, q in EDGES)


@pytest.mark.parametrize(("seed", "coupling"), list(enumerate([0, 0.3, 0.6, 1, 1, 2.5])))
def test_ising_energies_and_local_optimum_by_enumeration(seed, coupling):
    observed = spins(1, 16, seed=seed)
    model = IsingDenoiser((4, 4), coupling, flip_rate=0.1).fit(observed)
    energies = -coupling * AGREEMENT - np.log(9) / 2 * EVERY_IMAGE @ observed[0]
    np.testing.assert_allclose(model.energy(EVERY_IMAGE, observed), energies, atol=1e-9)
    distance = (model.transform(observed) != EVERY_IMAGE).sum(axis=1)
    (reached,) = energies[distance == 0]
    assert reached <= energies[distance == 1].min()
    assert reached <= energies[(observed == EVERY_IMAGE).all(axis=1)]


def test_ising_leaves_under_4_percent_wrong_of_10_percent_flipped():
    down, across = np.indices((60, 90))
    ring = np.abs(np.hypot(down - 30, across - 28) - 18) < 4
    image = np.where(ring | (across > 55) & (down % 12 < 5), 1.0, -1.0).reshape(1, -1)
    noisy = flipped(image, 0.1)
    assert np.mean(noisy != image) == pytest.approx(0.1, abs=0.01)
    assert np.mean(IsingDenoiser((60, 90)).fit_transform(noisy) != image) < 0.04
    with pytest.raises(ValueError, match="does not fit 5400 columns"):
        IsingDenoiser((60, 60)).fit(noisy)
