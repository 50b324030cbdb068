/* The files of models/, as read-only data, which the system reads from disk only when it is used. */
.macro weights name
  .globl gc_\name\()_weights
  .hidden gc_\name\()_weights
  .balign 8
gc_\name\()_weights:
  .incbin "models/\name\().safetensors"
.endm

.section .rodata
weights denoise
weights upscale

.section .note.GNU-stack, "", %progbits
