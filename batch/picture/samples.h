/* A page's samples as numbers, whatever their type: 0 is black and 1 is white. */
#pragma once

#include "batch/picture/page.h"

G_BEGIN_DECLS

/* A row has gc_page_bands() numbers for each pixel, and its colours are not premultiplied. */
double *gc_samples_new_row(const GcPage *page);
void gc_samples_load(const GcPage *page, int y, double *row);
void gc_samples_store(const GcPage *page, int y, double *row);

/* The sample @index of the page as the number that it is. Integers are rounded and clipped. */
double gc_sample_get(const GcPage *page, size_t index);
void gc_sample_set(const GcPage *page, size_t index, double number);

/* The largest sample of an integer type, and 1 for floats. */
double gc_samples_white(const GcPage *page);

/* The numbers in the file that stand for 0 and 1. */
void gc_samples_find_units(const GcPage *page, double *black, double *white);

/* Whether integers would clip any of its colours. */
gboolean gc_samples_any_out_of_range(const GcPage *page);

void gc_samples_negate_grey(const GcPage *page);

/* Converts between the host's byte order and the given order. */
void gc_samples_swap_order(const GcPage *page, gboolean big_endian);

/* Moves black from 16 to 0, and white from 235 to 255. */
void gc_samples_widen_range(const GcPage *page);

/* Scales integers from a range that ends at @from to one that ends at @to. */
void gc_samples_rescale(const GcPage *page, guint32 from, guint32 to);

G_END_DECLS
