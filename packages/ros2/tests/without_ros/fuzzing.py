"""Seeded damage to a valid input."""

import random


def damaged(valid, count, seed=1):
    chance = random.Random(seed)
    for _ in range(count):
        data = bytearray(valid)
        for _ in range(chance.randint(1, 4)):
            at, other = chance.randrange(len(data) + 1), chance.randrange(len(valid))
            inserted = chance.choice([b"", chance.randbytes(1), valid[other:other + chance.randint(1, 12)]])
            data[at:at + chance.choice([0, 1, len(inserted), 8])] = inserted
        yield bytes(data)
