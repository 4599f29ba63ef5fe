"""Masks over bytes, 64 to a word, so that each step on them touches an eighth of the memory."""

import numpy as np

Bits = np.ndarray


def pack(mask: np.ndarray) -> Bits:
    """The mask with at least one empty bit after it, so that its length is a place too."""
    packed = np.packbits(mask, bitorder="little")
    packed.resize(len(mask) // 64 * 8 + 8, refcheck=False)
    return packed.view("<u8")


def after(bits: Bits) -> Bits:
    """The places just after those that are set, and the first place."""
    moved = bits << 1
    moved[1:] |= bits[:-1] >> 63
    moved[0] |= 1
    return moved


def before(bits: Bits) -> Bits:
    """The places just before those that are set."""
    moved = bits >> 1
    moved[:-1] |= bits[1:] << 63
    return moved


def switch_on(bits: Bits, place: int) -> None:
    bits[place // 64] |= np.uint64(1 << place % 64)


def odd_so_far(bits: Bits) -> Bits:
    """The places up to which an odd number of bits is set."""
    odd = bits.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << shift
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> 63)
    return odd


def places(bits: Bits) -> np.ndarray:
    """Where bits are set. Finding them in groups is quicker, if no two share a group."""
    for size in (16, 8):
        groups = bits.view(f"<u{size // 8}")
        found = np.flatnonzero(groups != 0)
        lone = groups.take(found)
        below = lone - 1
        if not (lone & below).any():
            found *= size
            found += np.bitwise_count(below)
            return found
    return np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool))


class BitCounts:
    def __init__(self, bits: Bits) -> None:
        self._bits = bits
        self._totals = np.cumsum(np.bitwise_count(bits), dtype=np.int32)

    def before(self, positions: np.ndarray) -> np.ndarray:
        """How many bits are set ahead of each position."""
        word = positions >> 6
        rest = self._bits.take(word) >> (positions & 63).view(np.uint64)
        return self._totals.take(word) - np.bitwise_count(rest)
