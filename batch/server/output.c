#include "batch/server/output.h"

#include "batch/plan/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>

char *gc_output_partial(const char *path, const char *scratch) {
  g_autofree char *folder = g_path_get_dirname(path), *owner = g_path_get_basename(scratch);

  return g_strdup_printf("%s/.%s.part", folder, owner);
}

gboolean gc_output_prepare(const char *path, GError **error) {
  g_autofree char *folder = g_path_get_dirname(path);

  if (g_mkdir_with_parents(folder, 0777) != 0 || access(folder, W_OK | X_OK) != 0)
    return gc_fail_on_file(error, _("Cannot write in the folder \"%s\""), folder);
  return TRUE;
}

static gboolean fail_to_write(const char *path, GError **error) {
  int cause = errno;

  gc_fail_on_file(error, _("Cannot write \"%s\""), path);
  if (error && cause == EEXIST) {
    (*error)->domain = G_FILE_ERROR;
    (*error)->code = G_FILE_ERROR_EXIST;
  }
  return FALSE;
}

GcDraft gc_output_open(const char *path, GError **error) {
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *name = g_build_filename(folder, ".gimp-cuda-batch-XXXXXX.part", NULL);
  GcDraft draft = open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);

  if (draft >= 0)
    return draft;
  draft = g_mkstemp_full(name, O_RDWR | O_CLOEXEC, 0600);
  if (draft < 0)
    fail_to_write(path, error);
  else
    unlink(name);
  return draft;
}

/* The functions below that take no GError leave the cause of a failure in errno. */

static gboolean copy_bytes(int from, int to) {
  char buffer[1 << 16];
  ssize_t got;

  for (off_t done = 0; (got = TEMP_FAILURE_RETRY(pread(from, buffer, sizeof buffer, done))) > 0;
       done += got)
    for (ssize_t at = 0, put; at < got; at += put)
      if ((put = TEMP_FAILURE_RETRY(write(to, buffer + at, (size_t)(got - at)))) < 0)
        return FALSE;
  return got == 0;
}

GcDraft gc_output_copy(const char *source, const char *path, GError **error) {
  GcDraft draft = gc_output_open(path, error);

  if (draft < 0)
    return -1;

  g_auto(GcDraft) from = open(source, O_RDONLY | O_CLOEXEC);

  if (from >= 0 && copy_bytes(from, draft))
    return draft;
  fail_to_write(path, error);
  close(draft);
  return -1;
}

/* Copies tags, ratings and access lists. The system may refuse its own attributes. */
static gboolean copy_attributes(const char *from, int to) {
  g_autofree char *names = g_malloc(XATTR_LIST_MAX), *value = g_malloc(XATTR_SIZE_MAX);
  ssize_t length = llistxattr(from, names, XATTR_LIST_MAX);

  for (const char *name = names; name - names < length; name += strlen(name) + 1) {
    ssize_t size = lgetxattr(from, name, value, XATTR_SIZE_MAX);
    gboolean copied = size >= 0 && fsetxattr(to, name, value, (size_t)size, 0) == 0;

    if (!copied && !g_str_has_prefix(name, "security.") && !g_str_has_prefix(name, "trusted."))
      return FALSE;
  }
  return TRUE;
}

static gboolean set_attributes_and_sync(int fd, const GcOutputTarget *target) {
  mode_t hidden =
      (target->input_mode & S_IRGRP ? 0 : S_IRWXG) | (target->input_mode & S_IROTH ? 0 : S_IRWXO);
  struct stat existing;

  if (target->time &&
      futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, *target->time}) != 0)
    return FALSE;
  /* Not every file system has owners and modes, and only root may give a file away. */
  if (target->replace && stat(target->path, &existing) == 0) {
    if (fchown(fd, existing.st_uid, existing.st_gid) != 0 &&
        fchown(fd, (uid_t)-1, existing.st_gid) != 0)
      g_debug("The output keeps its writer's group");
    if (!copy_attributes(target->path, fd))
      return FALSE;
    fchmod(fd, existing.st_mode & 0777 & ~(target->last_check ? 0 : hidden));
  } else if (hidden && fstat(fd, &existing) == 0) {
    fchmod(fd, existing.st_mode & 0777 & ~hidden);
  }
  return fsync(fd) == 0 || errno == EINVAL;
}

static gboolean link_draft(int fd, const char *path) {
  g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", fd);

  return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static gboolean rename_if_free(const char *from, const char *to) {
  struct stat other;

  if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
    return TRUE;
  /* NFS has links but not that flag, and some FUSE file systems have neither. */
  if (errno != EEXIST && link(from, to) == 0)
    return TRUE;
  if (errno == EEXIST || lstat(to, &other) == 0) {
    errno = EEXIST;
    return FALSE;
  }
  return rename(from, to) == 0;
}

static gboolean copy_to_partial(GcDraft draft, const GcOutputTarget *target, const char *partial) {
  int fd = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                target->input_mode & S_IROTH ? 0666 : (target->input_mode & 0060) | 0600);

  if (fd < 0)
    return FALSE;

  gboolean whole = copy_bytes(draft, fd) && set_attributes_and_sync(fd, target);

  return close(fd) == 0 && whole;
}

static gboolean commit(GcDraft draft, const GcOutputTarget *target, const char *partial,
                       GError **error) {
  const char *path = target->path;

  if (!set_attributes_and_sync(draft, target))
    return fail_to_write(path, error);

  gboolean named = link_draft(draft, target->replace ? partial : path);

  if (named && !target->replace)
    return TRUE;
  /* Some file systems have no links, and some drafts cannot be linked. */
  if (!named && (errno == EEXIST || !copy_to_partial(draft, target, partial)))
    return fail_to_write(path, error);
  if (target->last_check && !target->last_check(target->data, error))
    return FALSE;
  if (target->replace ? rename(partial, path) != 0 : !rename_if_free(partial, path))
    return fail_to_write(path, error);
  return TRUE;
}

gboolean gc_output_commit(GcDraft draft, const GcOutputTarget *target, GError **error) {
  g_autofree char *partial = gc_output_partial(target->path, target->scratch);
  gboolean done = commit(draft, target, partial, error);

  unlink(partial);
  return done;
}
