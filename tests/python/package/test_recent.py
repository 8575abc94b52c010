"""The bounded cache of the front ends."""

import pickle
import random
from collections import OrderedDict

from faltung.recent import Recent


def test_it_keeps_what_was_used_last():
    generator, recent, expected = random.Random(0), Recent(5), OrderedDict()
    for step in range(2000):
        key = generator.randrange(12)
        if generator.random() < 0.1:
            recent.discard(key)
            expected.pop(key, None)
        else:
            assert recent.get_or_make(key, lambda step=step: step) == expected.setdefault(key, step)
            expected.move_to_end(key)
            if len(expected) > 5:
                expected.popitem(last=False)
        if step % 100 == 0:
            recent = pickle.loads(pickle.dumps(recent.copy()))
        assert dict(recent.items()) == expected


def test_a_copy_leaves_out_keys_and_is_its_own():
    recent = Recent()
    for key in range(4):
        recent.put(key, str(key))
    odd = recent.copy(lambda key: key % 2)
    recent.clear()
    assert (len(recent), odd.values()) == (0, ["1", "3"])
