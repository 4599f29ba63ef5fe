"""Products with blocks of factor codes, against the dense matrix."""

import numpy as np
import pytest

from glmkit.engine import blocks
from glmkit.engine.arrays import Arrays, Indicators
from glmkit.engine.blocks import Block, Layout
from tests.plain import every_factor


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize("seed", range(10))
def test_products_equal_the_dense_ones(seed, packed, monkeypatch):
    monkeypatch.setattr(blocks, "_worth_coding", lambda *sizes: every_factor(*sizes) - {0, 1})
    random, n = np.random.default_rng(seed), 60
    parts, dense = [], []
    for _ in range(7):
        values, width = random.normal(size=n), int(random.integers(0, 7))
        codes = random.integers(0, width + 1, n).astype(np.int8)
        scale = values if random.random() < 0.4 else None
        parts.append(Indicators(codes, width, scale) if width else values)
        levels = [(codes == code) * (1 if scale is None else scale) for code in range(1, width + 1)]
        dense += levels or [values]
    layout = Layout.of(parts, 10**6)
    chosen = np.flatnonzero(random.random(layout.width) < (0.6 if seed else 1))
    block = Block(Arrays(tuple(parts), np.zeros(n)), layout, packed=packed)
    matrix, x = layout.choose(chosen).of(block), np.array(dense, dtype=float)[chosen]
    beta, weights = random.normal(size=(3, len(chosen))), random.random(n)

    np.testing.assert_allclose(matrix.times(beta), beta @ x, atol=1e-12)
    np.testing.assert_allclose(matrix.times(beta[0]), beta[0] @ x, atol=1e-12)
    np.testing.assert_allclose(matrix.transposed_times(weights), x @ weights, atol=1e-12)
    np.testing.assert_allclose(matrix.transposed_times(beta @ x), beta @ x @ x.T, atol=1e-10)
    np.testing.assert_allclose(matrix.gram(weights), x * weights @ x.T, atol=1e-12)
    np.testing.assert_allclose(matrix.gram(None), x @ x.T, atol=1e-12)
    assert (matrix.extremes() >= [x.max(axis=1), -x.min(axis=1)]).all()
