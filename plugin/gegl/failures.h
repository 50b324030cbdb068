/* Tells a procedure that the operation which it merged has failed. GIMP would not: it ignores the
 * failure. The procedure listens on a socket of its own, and gives the operation that socket's name
 * as the property GC_PROPERTY_CALLER. */
#pragma once

#include <gio/gio.h>

/* In the procedure. @caller gets the value for the property. */
GSocket *gc_failures_listen(char **caller, GError **error);

/* After the merge: FALSE, with the cause, if the operation has reported one. */
gboolean gc_failures_check(GSocket *listener, GError **error);

/* In the operation. It never waits. FALSE if no procedure of this user listens as @caller. */
gboolean gc_failures_report(const char *caller, const char *cause);
