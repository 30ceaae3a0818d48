"""A hash table that numbers pairs in the order in which they first appear."""

from typing import NamedTuple

import numpy as np

from tourney.core.arrays import Ints, Words, cell
from tourney.core.jit import entry, kernel, method

_KEY, _NUMBER = 0, 1
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴/φ, for Fibonacci hashing


class Index(NamedTuple):
    slots: Words  # (a power of two, 2); key 0 marks a free slot
    used: Ints  # (1,) the next number

    @classmethod
    def empty(cls, room: int, first: int = 0) -> "Index":
        """An index that numbers from `first` and can take at least `room` pairs."""
        return cls(np.zeros((0, 2), np.uint64), cell(first)).with_room(max(room, 1))

    @method
    def capacity(self) -> int:
        """Numbers stay below this, which keeps half of the slots free and the probes short."""
        return len(self.slots) // 2

    @method
    def has_room(self, pairs: int) -> bool:
        return bool(self.used[0] + pairs <= self.capacity())

    @method
    def number(self, major: int, minor: int) -> np.uint64:
        """The number of a pair, for major < 2⁴⁰ and minor < 2²⁴ − 1."""
        key = np.uint64((major << 24) + minor + 1)
        slot = _slot(self.slots, key)
        if self.slots[slot, _KEY] != key:
            self.slots[slot, _KEY] = key
            self.slots[slot, _NUMBER] = self.used[0]
            self.used[0] += 1
        return np.uint64(self.slots[slot, _NUMBER])

    @method
    def find(self, major: int, minor: int) -> int:
        """The number of a pair, or 0 if it has none."""
        return int(
            np.int64(self.slots[_slot(self.slots, np.uint64((major << 24) + minor + 1)), _NUMBER])
        )

    def with_room(self, pairs: int) -> "Index":
        if self.has_room(pairs):
            return self
        slots = np.zeros((2 << (int(self.used[0]) + pairs).bit_length(), 2), np.uint64)
        _rehash(self.slots, slots)
        return Index(slots, self.used)


@kernel
def stir(key: np.uint64, word: np.uint64) -> np.uint64:
    """A hash of a hash and one more word."""
    product = (key ^ word) * _GOLDEN
    product = (product ^ (product >> np.uint64(32))) * _GOLDEN
    return product ^ (product >> np.uint64(29))


@kernel
def _slot(slots: Words, key: np.uint64) -> np.uint64:
    """Where `key` is, or else where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = (((key ^ (key >> np.uint64(24))) * _GOLDEN) >> np.uint64(32)) & mask
    while slots[slot, _KEY] != key and slots[slot, _KEY] != 0:
        slot = (slot + np.uint64(1)) & mask
    return slot


@entry
def _rehash(old: Words, new: Words) -> None:
    for row in range(len(old)):
        if old[row, _KEY] != 0:
            slot = _slot(new, old[row, _KEY])
            new[slot, _KEY], new[slot, _NUMBER] = old[row, _KEY], old[row, _NUMBER]
