/* A model that someone else publishes. It is not shipped: gimp-cuda-fetch gets it when the user
 * agrees, and it is used straight from the publisher's file. */
#pragma once

#include "engine/networks/safetensors.h"

G_BEGIN_DECLS

typedef struct {
  const char *title, *publisher, *licence;
  const char *file_name;
  const char *repository, *revision; /* on Hugging Face */
  gint64 bytes;
  const char *sha256;
  guint64 checksum; /* a quick one of our own, for each use */
} GcPublished;

/* Segment Anything, which finds an object from clicks or a box. */
extern const GcPublished gc_sam_model;

/* It lies beside the worker. With --progress it prints the permille that is done, a line at a time.
 */
#define GC_FETCH_PROGRAM "gimp-cuda-fetch"

/* Its size, its source and its licence, in a sentence. */
char *gc_published_describe(const GcPublished *model);

/* GIMP_CUDA_MODELS, or a folder among the user's data. */
char *gc_models_folder(void);

/* HF_ENDPOINT names a mirror, as it does for Hugging Face's own programs. */
char *gc_published_url(const GcPublished *model);

/* The model's file, or NULL. Under another name than its own, a file is known by its size. */
char *gc_published_find(const GcPublished *model);

/* Fails with a message that says what to do, if the file is missing or has the wrong size. With
 * @reads it also finds damage. */
gboolean gc_published_check(const GcPublished *model, gboolean reads, GError **error);

/* Checks and maps the file at the first call. It then stays for all threads of the process. */
GcTensors *gc_published_load(const GcPublished *model, GError **error);

G_END_DECLS
