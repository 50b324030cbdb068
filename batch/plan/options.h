/* The options that gimp-cuda-batch and plug-in-cuda-batch share. */
#pragma once

#include "batch/plan/output-options.h"

G_BEGIN_DECLS

typedef enum { GC_VIA_AUTO, GC_VIA_DIRECT, GC_VIA_GIMP } GcVia;
extern const char *const gc_via_names[]; /* ends in NULL */

typedef struct {
  GcVia via;
  GcOutputOptions output;
  gboolean recursive, overwrite, skip_existing, histogram;
  char *name;             /* see pattern.h; NULL for each input's own */
  char *format;           /* an extension, or NULL for each input's own */
  char *histogram_format; /* an extension */
  int jobs;               /* how many servers; 0 to go by the machine */
  int timeout;
  GStrv exclude; /* patterns for names; may be NULL */
  GData *given;  /* each option that takes one value, with that value */
} GcBatchOptions;

/* Sets the defaults, and returns a context whose parsing fills in @options. */
GOptionContext *gc_batch_options_context(GcBatchOptions *options, const char *parameters);

/* Fails if @option was given before with another value. */
gboolean gc_batch_options_note(GcBatchOptions *options, const char *option, const char *text,
                               GError **error);

/* Parses @argv, which starts with a program's name, and checks the options against each other. */
gboolean gc_batch_options_parse(GcBatchOptions *options, GOptionContext *context, char *const *argv,
                                GError **error);

/* Whether the options give a batch something to do without a recipe. */
gboolean gc_batch_options_suffice(const GcBatchOptions *options);

void gc_batch_options_clear(GcBatchOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcBatchOptions, gc_batch_options_clear)

G_END_DECLS
