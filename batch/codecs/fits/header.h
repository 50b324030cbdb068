/* The cards of a FITS header, of 80 characters each. */
#pragma once

#include "batch/metadata/edit.h"

G_BEGIN_DECLS

enum { GC_FITS_CARD_BYTES = 80 };

/* The ids of the blocks with an image's metadata cards, and with its GPS cards. */
enum { GC_FITS_IMAGE_CARDS = 100, GC_FITS_GPS_CARDS };

/* Whether @card gives the telescope's position, by a standard or a capture program's key. */
gboolean gc_fits_holds_gps(const char *card);

/* Moves the sky coordinates and the pixel sizes with the pixels. */
void gc_fits_follow(GcPage *page, const GcEdit *edit);

/* Whether the extension at the start of @bytes states numbers that CFITSIO does not survive. It
 * allocates for each column of a table, and divides by a compressed image's sizes. */
gboolean gc_fits_header_is_unsafe(GBytes *bytes);

G_END_DECLS
