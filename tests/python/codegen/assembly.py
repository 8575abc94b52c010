"""Finds the multiply-add loops in LLVM's assembly for x86-64 and AArch64."""

import re
from dataclasses import dataclass

LABEL = re.compile(r"^(\.LBB\w+):")
MULTIPLY_ADD = re.compile(r"^(vfn?m(add|sub)\w+|vdpbf16ps|fml[as]|fmadd)\s")
VECTOR_REGISTER = re.compile(r"%[xyz]mm\d+|\b[vqds]\d+\b")
STORE = re.compile(r"^(st[rpu1]\w*\s|v?(mask)?mov\w+\s.*\)( \{%k\d\})?$)")
SHUFFLE = re.compile(r"^(vperm|vshuf|vunpck|vinsert|vextract|vblend|valign|zip|uzp|trn|ext\s|tbl)")


@dataclass
class Loop:
    instructions: list[str]

    @property
    def multiply_adds(self):
        return [line for line in self.instructions if MULTIPLY_ADD.match(line)]

    @property
    def shuffles(self):
        return [line for line in self.instructions if SHUFFLE.match(line)]

    @property
    def stores(self):
        """Those to the stack aside."""
        return [line for line in self.instructions if STORE.match(line) and line not in self.spills]

    @property
    def spills(self):
        """Vectors that go to or come from the stack. Kernels keep no frame pointer."""
        return [
            line
            for line in self.instructions
            if re.search(r"%rsp|\[sp\b", line) and VECTOR_REGISTER.search(line)
        ]


def innermost_loops(assembly):
    """The loops that are one block, which jumps back to its own start."""
    label, block = None, []
    for line in map(str.strip, assembly.splitlines()):
        if match := LABEL.match(line):
            label, block = match[1], []
        elif line and not line.startswith((".", "#", "//")):
            block.append(line)
            if line.split()[-1] == label:
                yield Loop(block)
                label, block = None, []
