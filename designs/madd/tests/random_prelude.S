// Data and macros for every random program. Code and data have the same addresses on the core and in QEMU.
.option norelax

.section .tohost, "aw"
.balign 8
.globl tohost, fromhost
tohost: .dword 0
fromhost: .dword 0
write_request: .word 64, 0, 1, 0, memory, 0, MEMORY_BYTES, 0
spill: .word 0
memory: .zero MEMORY_BYTES

// Emits madd for the core. For QEMU, emits a jump of the same size to an out-of-line mul and add,
// which spill the register `temporary` to the word below the address in `data_base`.
.macro portable_madd rd, rs1, rs2, temporary, data_base
#ifdef QEMU
    j 1f
2:
#else
    madd \rd, \rs1, \rs2
2:
#endif
    .subsection 1
1:  sw \temporary, -4(\data_base)
    mul \temporary, \rs1, \rs2
    add \rd, \rs1, \temporary
    lw \temporary, -4(\data_base)
    j 2b
    .subsection 0
.endm

// Stores x0 to x31 at `memory + offset`. Overwrites the register `pointer`.
.macro log_registers pointer, offset
    la \pointer, memory + \offset
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
        sw x\n, 4 * \n(\pointer)
    .endr
.endm

// Writes `memory` to stdout and exits. Both variants are padded to 64 bytes.
.macro dump_memory_and_exit
3:
#ifdef QEMU
    li a7, 64; li a0, 1; la a1, memory; li a2, MEMORY_BYTES; ecall
    li a7, 93; li a0, 0; ecall
#else
    la a0, write_request; sw a0, tohost, t0
    li a0, 1; sw a0, tohost, t0
#endif
    .org 3b + 64
.endm

.section .text.init, "ax"
.globl _start
_start:
