/* Tensors in a safetensors file: the length of a JSON index, that index, and the data. The file is
 * one of ours, or one whose hash has been checked. */
#pragma once

#include <glib.h>
#include <stdint.h>

G_BEGIN_DECLS

typedef GHashTable GcTensors;

/* @file must outlive the result. */
GcTensors *gc_safetensors_index(const uint64_t *file);

/* NULL if the file lacks the tensor. One that is there must have so many @bytes. */
const void *gc_safetensors_find(GcTensors *tensors, const char *name, size_t bytes);

G_END_DECLS
