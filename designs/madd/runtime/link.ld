/* Lays out code, data and the stack, in that order, in the 16 MiB RAM of sim/machine.sv. */
OUTPUT_ARCH(riscv)
ENTRY(_start)

MEMORY { ram : ORIGIN = 0x80000000, LENGTH = 16M }

SECTIONS {
    .text : { KEEP(*(.text.init)) *(.text .text.*) } > ram
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > ram
    .init_array : ALIGN(4) {
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
        __init_array_end = .;
    } > ram
    .tohost : { KEEP(*(.tohost)) } > ram
    .data : { *(.data .data.* .sdata .sdata.*) } > ram
    .bss : { *(.sbss .sbss.* .bss .bss.* COMMON) } > ram
    _end = .;
    __stack_top = ORIGIN(ram) + LENGTH(ram);
}
