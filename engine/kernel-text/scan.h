/* The kernel parser's lowest layer: a cursor over the text, numbers and error messages. */
#pragma once

#include "engine/base/kernel.h"
#include "engine/base/text.h"

#define GC_DIGITS "0123456789"
#define GC_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define GC_BLANKS " \t"
#define GC_SPACE " \t\n"

typedef struct {
  const char *source; /* what the user wrote */
  const char *text;   /* from gc_scan_simplify() */
  const char *at;     /* the cursor, in @text */
  GcPosition *where;
  GError **error;
} GcScan;

typedef enum {
  GC_NUMBER_PLAIN = 0,
  GC_NUMBER_DECIMAL_COMMA = 1 << 0,
  GC_NUMBER_SPACED_FRACTION = 1 << 1, /* `1 / 9` as well as `1/9` */
} GcNumberFlags;

/* A copy of the UTF-8 @source with one byte for each character, so that positions carry over.
 * Comments become spaces, line ends LF, typographic signs ASCII, and other characters `_`. */
char *gc_scan_simplify(const char *source);

/* Sets an error that gives the line and column of @at. Returns NULL, for `return gc_scan_fail()`
 * in a function that makes a kernel; gc_scan_refuse() is the same where FALSE is wanted. */
GcKernel *gc_scan_fail(GcScan *scan, const char *at, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define gc_scan_refuse(...) (gc_scan_fail(__VA_ARGS__), FALSE)

/* Reports the word at @at, where a number or a separator should be. Returns FALSE. */
gboolean gc_scan_unexpected(GcScan *scan, const char *at);

/* Whether @c is one of @set. The end of the text is not. */
gboolean gc_scan_is(char c, const char *set);

/* Moves past any characters of @set, and returns the one then under the cursor. */
char gc_scan_skip(GcScan *scan, const char *set);

/* Moves past @word, in either case, if it is under the cursor. */
gboolean gc_scan_take(GcScan *scan, const char *word);

/* The end of the number, fraction or percentage at @at; NULL if there is none. */
const char *gc_scan_number_end(const char *at, GcNumberFlags flags);

/* Reads a finite number, fraction or percentage, whatever follows it. */
gboolean gc_scan_number(GcScan *scan, GcNumberFlags flags, double *value);

/* Reads a number that may be in quotes and must have a separator after it. */
gboolean gc_scan_cell(GcScan *scan, GcNumberFlags flags, double *value);

/* Reads a width or a height. */
gboolean gc_scan_side(GcScan *scan, int *side);
