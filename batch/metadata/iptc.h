/* IPTC's IIM records. */
#pragma once

#include "batch/metadata/edit.h"

G_BEGIN_DECLS

/* NULL if the records are damaged. */
GBytes *gc_iptc_edit(GBytes *records, const GcEdit *edit);

/* The result is in UTF-8, and says so. @records may be NULL. */
GBytes *gc_iptc_with_rights(GBytes *records, GcRights rights);

G_END_DECLS
