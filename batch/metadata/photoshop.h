/* Photoshop's resources, among which JPEG, TIFF and PNG keep IPTC. */
#pragma once

#include "batch/metadata/edit.h"

G_BEGIN_DECLS

/* The IPTC records among @resources, or NULL. */
GBytes *gc_iptc_from_resources(GBytes *resources);
GBytes *gc_iptc_to_resources(GBytes *records);

/* With @records in the place of their own. */
GBytes *gc_photoshop_with_iptc(GBytes *resources, GBytes *records);

/* Whether there is more than IPTC. */
gboolean gc_photoshop_has_own(GBytes *resources);

/* NULL if the resources are cut short. */
GBytes *gc_photoshop_edit(GBytes *resources, const GcEdit *edit);

G_END_DECLS
