PHDRS { text PT_LOAD; data PT_LOAD; }
SECTIONS {
  .text 0x8000 : { *(.text) } :text
  .data 0xFFB00800 : AT(0x8000 + SIZEOF(.text)) { *(.data) } :data
}
