/* For LD_PRELOAD: the plug-in, or the engine's driver, sees so many cores that some are always
 * idle. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
  const char *name = program_invocation_short_name;
  int is_ours = strcmp(name, PACKAGE) == 0 || strcmp(name, "driver") == 0;

  memset(set, is_ours ? 0xff : 0, size);
  return is_ours || syscall(SYS_sched_getaffinity, pid, size, set) >= 0 ? 0 : -1;
}
