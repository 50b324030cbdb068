/* IPTC's IIM records. */
#pragma once

#include "batch/metadata/edit.h"

G_BEGIN_DECLS

/* NULL if the records are damaged. */
GBytes *gc_iptc_edit(GBytes *records, const GcEdit *edit);

G_END_DECLS
