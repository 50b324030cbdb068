/* Between the test driver and its part for one GIMP. */
#pragma once

#include "plugin/common/libgimp.h"

#include <stdio.h>

/* A field of a request, without its type and unescaped. */
char *field_text(const char *field);
void write_text(FILE *out, const char *text);
void write_number(FILE *out, double number);

/* Answers requests until there are no more. */
void serve(void);

/* Each GIMP's part has these. The second writes the microseconds, the status and the results. */
GcObject drawable_by_id(int id);
void call_procedure(const char *name, char *const *fields, FILE *out);
