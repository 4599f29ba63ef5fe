"""Masks over bytes, 64 to a word, so that each step on them touches an eighth of the memory."""

import numpy as np

Bits = np.ndarray


def pack(mask: np.ndarray) -> Bits:
    """The mask with at least one empty bit after it, so that its length is a place too."""
    words = np.zeros(len(mask) // 64 + 1, "<u8")
    words.view(np.uint8)[: (len(mask) + 7) // 8] = np.packbits(mask, bitorder="little")
    return words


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
    """Where bits are set. Finding them 16 at a time is quicker, if no two share those."""
    groups = bits.view("<u2")
    found = np.flatnonzero(groups != 0)
    below = groups[found] - 1
    if (groups[found] & below).any():
        return np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool))
    return found * 16 + np.bitwise_count(below)


def count_before(bits: Bits, positions: np.ndarray) -> np.ndarray:
    """How many bits are set ahead of each position."""
    totals = np.cumsum(np.bitwise_count(bits), dtype=np.int32)
    word = positions >> 6
    return totals[word] - np.bitwise_count(bits[word] >> (positions & 63).view(np.uint64))
