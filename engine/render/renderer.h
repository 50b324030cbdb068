/* Running recipes.
 *
 * An engine holds the connection to the worker, or the CPU's threads, and what has been measured.
 * A renderer is a recipe made ready for one source. An engine and its renderers serve one thread
 * at a time, which may be any thread. */
#pragma once

#include "engine/base/histogram.h"
#include "engine/base/source.h"
#include "engine/job/recipe.h"
#include "engine/render/status.h"
#include "engine/settings/settings.h"
#include "engine/wire/jpeg.h"

G_BEGIN_DECLS

typedef struct GcEngine GcEngine;

/* @worker_path is the worker program, or NULL in a build without CUDA. Engines with the same
 * @owner share one worker, which takes turns between them, and exits when that process does. */
GcEngine *gc_engine_new(const GcSettings *settings, const char *worker_path, GPid owner);
void gc_engine_free(GcEngine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcEngine, gc_engine_free)

const GcSettings *gc_engine_settings(const GcEngine *engine);

/* Why the engine fell back to the CPU against the settings' wish, or NULL if it has not. */
const char *gc_engine_fallback_reason(const GcEngine *engine);

/* Whether the engine fell back because the machine has no NVIDIA card, which needs no notice. */
gboolean gc_engine_lacks_card(const GcEngine *engine);

/* Falls back to the CPU for @reason. With NULL, it tries the GPU again. */
void gc_engine_set_fallback_reason(GcEngine *engine, const char *reason);

/* Starts the worker if need be and waits for it, so this also warms the GPU. */
GcStatus *gc_engine_status(GcEngine *engine);

typedef struct GcRenderer GcRenderer;

/* @engine and @source must outlive the renderer, which notices gc_source_changed(). */
GcRenderer *gc_renderer_new(GcEngine *engine, const GcRecipe *recipe, GcSource *source,
                            GError **error);
void gc_renderer_free(GcRenderer *renderer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcRenderer, gc_renderer_free)

/* The renderer keeps what it has measured. */
void gc_renderer_set_engine(GcRenderer *renderer, GcEngine *engine);

/* The whole result, from (0, 0). */
GcRect gc_renderer_bounds(GcRenderer *renderer);

GcFormat gc_renderer_format(GcRenderer *renderer);

/* The part of the source that rendering @rect may read: all of it, if a step has yet to measure. */
GcRect gc_renderer_needs(GcRenderer *renderer, GcRect rect);

/* The steps' margins, added up along the axis where they are widest. */
int gc_renderer_margin(GcRenderer *renderer);

/* How far a change in the source shows in the result. */
void gc_renderer_reach(GcRenderer *renderer, int *x, int *y);

/* The recipe, with the numbers chosen so far for "automatic" values. */
GcRecipe *gc_renderer_chosen(const GcRenderer *renderer);

/* Writes @rect of the result to @sink. The pixels do not depend on @rect, and the selection is not
 * blended in. @progress may be NULL. */
gboolean gc_renderer_render(GcRenderer *renderer, GcRect rect, GcSink *sink,
                            const GcProgress *progress, GError **error);

/* The part of the result that may differ from the source, for a recipe that keeps the size. */
GcRect gc_renderer_changes(GcRenderer *renderer);

/* Does the measuring now, which the first render would do. */
gboolean gc_renderer_measure(GcRenderer *renderer, const GcProgress *progress, GError **error);

/* Lets @renderer, which is for a small copy of the picture of @whole, use what that one has
 * measured. Both have the same filters. */
void gc_renderer_measure_like(GcRenderer *renderer, const GcRenderer *whole);

/* A renderer that renders once. */
gboolean gc_engine_apply(GcEngine *engine, const GcRecipe *recipe, GcSource *source, GcRect area,
                         GcSink *sink, const GcProgress *progress, GError **error);

GcHistogram *gc_engine_histogram(GcEngine *engine, GcSource *source, int bins,
                                 const GcProgress *progress, GError **error);

/* The histogram of what the steps @before, which may be NULL, make of the source. Without
 * @may_scale the bins span 0..1 whatever the picture holds. */
GcHistogram *gc_engine_count(GcEngine *engine, const GcRecipe *before, GcSource *source, int bins,
                             gboolean may_scale, const GcProgress *progress, GError **error);

/* JPEG on the card. No call falls back: after any error, the caller uses its own codec. */

/* Makes the file @fd the pixels of @source, upright, until the engine works on another source. A
 * file with any flaw is declined. */
gboolean gc_engine_decode(GcEngine *engine, int fd, const GcJpegInput *input, GcSource *source,
                          GError **error);

/* Makes the whole result the pixels of @result, likewise. It sets all of that but its read(). */
gboolean gc_renderer_keep(GcRenderer *renderer, GcSource *result, const GcProgress *progress,
                          GError **error);

/* The whole result as a JPEG's compressed data, for a source of 8-bit grey or RGB. The bytes hold
 * until the engine's next call. */
GBytes *gc_renderer_encode(GcRenderer *renderer, const GcJpegOutput *output,
                           const GcProgress *progress, GError **error);

G_END_DECLS
