#pragma once

/* Compiles a function for plain and for wide vectors. The loader picks one. */
#if defined GC_VECTOR_TARGET && !defined __clang__
#define GC_VECTORISED __attribute__((target_clones(GC_VECTOR_TARGET, "default")))
#else
#define GC_VECTORISED
#endif
