/* Tells a plug-in that an operation which it merged has failed. GIMP would not: it ignores the
 * failure. The cause travels in a file that exists only while the plug-in listens. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* In the plug-in, round its call to @gimp. The second returns a cause, or NULL. */
void gc_failures_listen(GPid gimp);
char *gc_failures_collect(GPid gimp);

/* In the operation. */
void gc_failures_report(const char *cause);

G_END_DECLS
