/* Writes --copyright and --artist into a page's metadata. */
#pragma once

#include "batch/metadata/edit.h"
#include "batch/plan/formats.h"

/* Each kind of metadata that @format has gets them, and is made if need be. */
void gc_metadata_add_rights(GcPage *page, const GcFileFormat *format, GcRights rights,
                            GcNotes *notes);
