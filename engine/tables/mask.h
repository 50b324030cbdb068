/* A mask or a map: a second picture of one byte a pixel, from 0 for black to 255 for white. */
#pragma once

#include "engine/api/stage.h"

G_BEGIN_DECLS

/* A mask may also be given as a cut-out, whose opacity then counts. */
extern const GcReader gc_mask_reader, gc_map_reader;

/* Takes ownership of @levels. */
GcAsset *gc_mask_new(int width, int height, guint8 *levels);

/* The levels of @n pixels: their perceptual brightness, where transparent counts as black. */
void gc_mask_levels(const GcFormat *format, const void *pixels, size_t n, guint8 *levels);

/* A mask or a map while its picture is read. What is not read is transparent. */
typedef struct {
  GcFormat format;
  int width, height;
  guint8 *levels, *opacities; /* the latter is NULL if it cannot be a cut-out */
} GcMaskDraft;

GcMaskDraft gc_mask_draft_start(const GcReader *reader, const GcFormat *format, int width,
                                int height);
/* Reads @n pixels, of which the first has the number @at. */
void gc_mask_draft_add(GcMaskDraft *draft, const void *pixels, size_t at, size_t n);
GcAsset *gc_mask_draft_finish(GcMaskDraft *draft);
void gc_mask_draft_clear(GcMaskDraft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcMaskDraft, gc_mask_draft_clear)

/* The mask of the parameter @index, in the host's memory. If it has another size than the stage's
 * input, the stage refuses. Without a mask that can be used, the view's data is NULL. */
GcView gc_stage_mask(GcStage *stage, int index);

G_END_DECLS
