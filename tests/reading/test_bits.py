import numpy as np
import pytest

from glmkit.reading import bits


@pytest.mark.parametrize("length", [1, 63, 64, 65, 1000])
@pytest.mark.parametrize("share", [0.01, 0.5])
def test_packed_masks_behave_as_plain_ones(length, share):
    mask = np.random.default_rng(length).random(length) < share
    packed = bits.pack(mask)

    def plain(words):
        return np.isin(np.arange(length), bits.places(words)).tolist()

    assert bits.places(packed).tolist() == np.flatnonzero(mask).tolist()
    assert plain(bits.after(packed)) == [True, *mask[:-1]]
    assert plain(bits.before(packed)) == [*mask[1:], False]
    assert plain(bits.odd_so_far(packed)) == (np.cumsum(mask) % 2 == 1).tolist()
    assert bits.BitCounts(packed).before(np.arange(length + 1)).tolist() == [0, *np.cumsum(mask)]
