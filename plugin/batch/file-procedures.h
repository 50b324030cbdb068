/* GIMP's own procedures for files, whose names and arguments differ between its versions. */
#pragma once

#include "batch/plan/formats.h"
#include "plugin/common/libgimp.h"

G_BEGIN_DECLS

typedef enum { GC_TIFF_NONE, GC_TIFF_LZW, GC_TIFF_PACKBITS, GC_TIFF_DEFLATE } GcTiffCompression;

/* How to save. Each format takes what concerns it. */
typedef struct {
  const GcFileFormat *format;
  int quality; /* 1 to 100 */
  gboolean lossless, animated, with_profile, with_gamma, with_tags;
  gboolean halved_across, halved_down; /* JPEG's colour */
  GcTiffCompression compression;
  gboolean big;        /* BigTIFF */
  const char *comment; /* may be NULL */
} GcSaveOptions;

/* These return an image, or GC_NO_OBJECT and leave the cause to gc_get_pdb_error(). The loader
 * turns the picture upright. Its @format is NULL if we do not know it. */
GcObject gc_run_loader(const char *path, const GcFileFormat *format);
GcObject gc_run_unoptimize(GcObject image, GcObject layer);

/* Likewise FALSE, with an @error only if this GIMP has no such saver. */
gboolean gc_run_saver(GcObject image, GcObject layer, const char *path,
                      const GcSaveOptions *options, GError **error);

G_END_DECLS
