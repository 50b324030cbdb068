#include "plugin/gimp2/pipe.h"

#include "engine/engine.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A core for GIMP, one for the worker, and a reserve, so that spinning never delays GIMP. */
#define SPARE_CORES 4

static gboolean never_spin;

/* GIMP starts a plug-in as `PROGRAM -gimp READ-FD WRITE-FD ...`. */
static int find_pipe(void) {
  g_autofree char *line = NULL;
  gsize length = 0;
  struct stat file;

  if (!g_file_get_contents("/proc/self/cmdline", &line, &length, NULL))
    return -1;
  const char *option = memmem(line, length, "\0-gimp", sizeof "\0-gimp");
  int fd = option ? (int)strtol(option + sizeof "\0-gimp", NULL, 10) : -1;
  return fd > STDERR_FILENO && fstat(fd, &file) == 0 && S_ISFIFO(file.st_mode) &&
                 (fcntl(fd, F_GETFL) & (O_ACCMODE | O_NONBLOCK)) == O_RDONLY
             ? fd
             : -1;
}

static int from_gimp(void) {
  static int fd = -2;

  return fd == -2 ? fd = find_pipe() : fd;
}

/* The fourth field of loadavg counts the threads that can run at this moment. */
static gboolean cores_are_idle(void) {
  g_autofree char *load = NULL;

  if (!g_file_get_contents("/proc/loadavg", &load, NULL, NULL))
    return FALSE;
  g_auto(GStrv) fields = g_strsplit(load, " ", 5);
  return g_strv_length(fields) == 5 &&
         strtol(fields[3], NULL, 10) + SPARE_CORES <= gc_cpu_count_threads();
}

gboolean gc_pipe_begin_burst(void) {
  static gint64 next_check;
  static gboolean idle;
  gint64 now = g_get_monotonic_time();

  if (never_spin)
    return FALSE;
  if (now >= next_check) {
    idle = cores_are_idle();
    next_check = now + 20 * G_TIME_SPAN_MILLISECOND;
  }
  return idle && from_gimp() >= 0 && fcntl(from_gimp(), F_SETFL, O_NONBLOCK) == 0;
}

void gc_pipe_end_burst(gboolean begun) {
  if (begun)
    fcntl(from_gimp(), F_SETFL, 0);
}

void gc_pipe_never_spin(void) {
  never_spin = TRUE;
}
