/* Prints an engine's status as "key: value" lines, or runs the self-test's trials.
 *
 *   ask-engine status|self-test WORKER OWNER-PID */
#include "engine/selftest/selftest.h"

#include <stdlib.h>

static gboolean print_line(const char *line, G_GNUC_UNUSED double fraction,
                           G_GNUC_UNUSED gpointer data) {
  g_print("%s\n", line);
  return TRUE;
}

static gboolean print_status(const char *worker, GPid owner, GError **error) {
  GcSettings settings = {0};

  if (!gc_settings_read_environment(&settings, error))
    return FALSE;
  g_autoptr(GcEngine) engine = gc_engine_new(&settings, worker, owner);
  g_autoptr(GcStatus) status = gc_engine_status(engine);
  g_print("memory: %s\nmemory-reason: %s\nadvice: %s\n", status->memory, status->memory_reason,
          status->advice);
  return TRUE;
}

int main(int argc, char **argv) {
  g_autoptr(GError) error = NULL;

  if (argc != 4)
    return 2;
  GPid owner = (GPid)strtol(argv[3], NULL, 10);
  if (g_str_equal(argv[1], "status") ? print_status(argv[2], owner, &error)
                                     : gc_selftest_trials(argv[2], owner, print_line, NULL, &error))
    return EXIT_SUCCESS;
  g_print("%s\n", error->message);
  return EXIT_FAILURE;
}
