#include "batch/pool/machine.h"

#include "engine/engine.h"

#include <math.h>
#include <string.h>

#define CGROUPS "/sys/fs/cgroup"

/* The text after the first @label in a file, or NULL. */
static char *read_after(const char *path, const char *label) {
  g_autofree char *text = NULL;
  const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;

  return found ? g_strndup(found + strlen(label), strcspn(found + strlen(label), "\n")) : NULL;
}

/* The tightest limit of this process's control group and those above it. A file holds "max", an
 * amount, or an amount and the period that it is for. */
static double cgroup_limit(const char *file) {
  g_autofree char *group = read_after("/proc/self/cgroup", "0::");
  double least = INFINITY;

  for (char *end = group ? group + strlen(group) : NULL; end; end = strrchr(group, '/')) {
    *end = '\0';

    g_autofree char *path = g_strconcat(CGROUPS, group, "/", file, NULL);
    g_autofree char *text = read_after(path, "");
    char *rest = NULL;
    double amount = text ? g_ascii_strtod(text, &rest) : 0;

    if (amount > 0)
      least = MIN(least, amount / MAX(g_ascii_strtod(rest, NULL), 1));
  }
  return least;
}

int gc_machine_cores(void) {
  return (int)fmin(gc_cpu_count_threads(), ceil(cgroup_limit("cpu.max")));
}

int gc_machine_free_mb(void) {
  enum { GUESS_MB = 4096 };
  g_autofree char *kilobytes = read_after("/proc/meminfo", "MemAvailable:");
  double available = kilobytes ? g_ascii_strtod(kilobytes, NULL) / 1024 : GUESS_MB;

  return (int)fmin(available, cgroup_limit("memory.max") / (1 << 20));
}
