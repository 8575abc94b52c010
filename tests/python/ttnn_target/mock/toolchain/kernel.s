# The least that the library's loader takes for a kernel.
        .text
        .globl _start
_start: j _start
        .data
        .word 0

# For each segment: its address, where to trim it, and how large it may be.
        .section .segments, "", @progbits
        .word 0x8000, 0x8000, 0x1000
        .word 0xFFB00800, 0xFFB00800, 0x100
