"""Tables that a model makes from its input's shape and keeps for later calls, such as a detector's anchors.

The next call finds them among the weights. If the first takes them as weights too, both have the same code.
"""

from __future__ import annotations

from collections.abc import Collection

from .operators import is_random
from .recorder import Recorder
from .tape import Tape

# Each program holds on to its own.
_MOST_ELEMENTS = 1 << 18


def find_kept_constants(recorder: Recorder, returned_roots: Collection[int]) -> list[int]:
    """The placeholders that outlive the call and come from numbers alone, and the living views of them."""
    tape = recorder.tape
    roots = tape.survivors().keys() - returned_roots - tape.written
    if roots and (roots := roots - _varying_roots(tape)):
        roots = {root for root in roots if tape.largest_in(tape.steps_for([root])) <= _MOST_ELEMENTS}
        roots.update([number for _, number in recorder.living() if tape.entries[number].root in roots])
    return sorted(roots)


def _varying_roots(tape: Tape) -> set[int]:
    draws = [step for step in tape.steps if step.form and is_random(step.form.op)]
    return tape.roots_made_from([*tape.sources, *(number for step in draws for number in step.results)])
