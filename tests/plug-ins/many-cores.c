/* For LD_PRELOAD: the plug-in sees so many cores that some are always idle. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
  int is_plug_in = strcmp(program_invocation_short_name, PACKAGE) == 0;

  memset(set, is_plug_in ? 0xff : 0, size);
  return is_plug_in || syscall(SYS_sched_getaffinity, pid, size, set) >= 0 ? 0 : -1;
}
