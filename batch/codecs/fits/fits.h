/* What the FITS codec's files share. */
#pragma once

#include "batch/codecs/codec.h"
#include "batch/codecs/fits/header.h"

#include <fitsio.h>

G_BEGIN_DECLS

enum { GC_FITS_MAX_AXES = 9 };

typedef struct {
  int hdu;
  LONGLONG first;     /* the element at which the plane starts, from 1 */
  gboolean has_blank; /* a value stands for no data */
} GcFitsPlane;

typedef struct {
  fitsfile *fits;
  GArray *planes; /* NULL in a writer's */
  size_t end;     /* of the last HDU */
} GcFitsFile;

void gc_fits_file_free(gpointer data);

/* Whether CFITSIO's @status is 0. Otherwise @fail gets its words. */
gboolean gc_fits_check(int status, gboolean (*fail)(GError **error, const char *cause),
                       GError **error);

/* Whether @card says more than how the pixels are stored. */
gboolean gc_fits_is_metadata(char *card);

/* CFITSIO's code for the page's samples, and what the file's integers are short of them. */
int gc_fits_data_type(const GcPage *page);
double gc_fits_zero_of(const GcPage *page);

/* FITS has a plane for each colour, and the bottom row first. */
guint8 *gc_fits_new_plane(const GcPage *page);
void gc_fits_move_plane(const GcPage *page, int colour, guint8 *plane, gboolean into_page);

/* decode.c and encode.c: see GcCodec. */
gboolean gc_fits_open(GcDocument *document, GError **error);
gboolean gc_fits_decode(GcDocument *document, GcPage *page, GError **error);
gboolean gc_fits_encode(GcWriter *writer, const GcPage *page, GError **error);
gboolean gc_fits_finish(GcWriter *writer, GError **error);
gboolean gc_fits_copy(GcWriter *writer, GError **error);

G_END_DECLS
