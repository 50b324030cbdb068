#include "batch/plan/tasks.h"

#include "batch/plan/files.h"
#include "batch/plan/formats.h"
#include "engine/base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <glib/gi18n-lib.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
  GcTaskList *list;
  const char *output_folder;
  const GcBatchOptions *options;
  GHashTable *sidecars; /* the relative paths of those that raw files have */
} Search;

static void task_free(gpointer data) {
  GcTask *task = data;

  for (int kind = 0; kind < GC_N_OUTPUTS; kind++) {
    g_free(task->outputs[kind].path);
    g_free(task->outputs[kind].target);
  }
  g_free(task->input);
  g_free(task->relative);
  g_free(task->error);
  g_strfreev(task->notes);
  g_free(task);
}

void gc_task_fail(GcTask *task, const char *format, ...) {
  va_list args;

  va_start(args, format);
  g_free(task->error);
  task->error = g_strdup_vprintf(format, args);
  va_end(args);
  task->state = GC_TASK_FAILED;
}

static GcTask *add_task(Search *search, const char *input) {
  GcTask *task = g_new0(GcTask, 1);

  task->input = g_strdup(input);
  g_ptr_array_add(search->list->tasks, task);
  return task;
}

static void add_failure(Search *search, const char *input, const char *cause) {
  gc_task_fail(add_task(search, input), "%s", cause);
}

static int is_visible(const struct dirent *entry) {
  return entry->d_name[0] != '.';
}

static void add_entry(Search *search, const char *path, const char *relative);

static void add_folder(Search *search, const char *folder, const char *relative) {
  struct dirent **entries;
  int count = scandir(folder, &entries, is_visible, versionsort);

  if (count < 0) {
    add_failure(search, folder, g_strerror(errno));
    return;
  }
  for (int i = 0; i < count; i++) {
    g_autofree char *path = g_build_filename(folder, entries[i]->d_name, NULL);
    g_autofree char *below = g_build_filename(relative, entries[i]->d_name, NULL);

    add_entry(search, path, below);
    free(entries[i]);
  }
  free(entries);
}

static void add_input_file(Search *search, const char *path, const char *relative) {
  struct stat file;

  if (stat(path, &file) != 0)
    add_failure(search, path, g_strerror(errno));
  else if (!S_ISREG(file.st_mode))
    add_failure(search, path, _("It is not a regular file"));
  else
    add_task(search, path)->relative = g_strdup(relative);
}

/* A pattern with a slash is for the whole of @path, and any other for its last part. */
static gboolean is_excluded(const Search *search, const char *path) {
  const char *slash = strrchr(path, '/');

  for (char **pattern = search->options->exclude; pattern && *pattern; pattern++)
    if (fnmatch(*pattern, slash && !strchr(*pattern, '/') ? slash + 1 : path, FNM_CASEFOLD) == 0)
      return TRUE;
  return FALSE;
}

/* A raw file's sidecar is read, so it does not count as passed over. */
static void note_sidecar(Search *search, const char *path, const char *relative) {
  const gboolean is_raw = gc_file_format_find(gc_file_extension(path)) == &gc_file_raw;
  g_autofree char *sidecar = is_raw ? gc_find_sidecar(path) : NULL;

  if (sidecar)
    g_hash_table_add(search->sidecars, g_strdup(sidecar + strlen(path) - strlen(relative)));
}

static void add_entry(Search *search, const char *path, const char *relative) {
  note_sidecar(search, path, relative);
  if (is_excluded(search, relative))
    return;
  if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
    /* A link could lead in a circle, and the output folder holds an earlier batch's results. */
    if (search->options->recursive && !g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
        !gc_same_file(path, search->output_folder))
      add_folder(search, path, relative);
  } else if (gc_file_format_find(gc_file_extension(path))) {
    add_input_file(search, path, relative);
  } else {
    g_ptr_array_add(search->list->passed_over, g_strdup(relative));
  }
}

GcTaskList *gc_task_list_new(const char *const *inputs, const char *folder,
                             const GcBatchOptions *options, GError **error) {
  g_autoptr(GcTaskList) list = g_new0(GcTaskList, 1);
  g_autoptr(GHashTable) sidecars = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Search search = {list, folder, options, sidecars};

  list->tasks = g_ptr_array_new_with_free_func(task_free);
  list->passed_over = g_ptr_array_new_with_free_func(g_free);
  for (; *inputs; inputs++) {
    g_autofree char *name = g_path_get_basename(*inputs);

    if (g_file_test(*inputs, G_FILE_TEST_IS_DIR))
      add_folder(&search, *inputs, "");
    else if (!is_excluded(&search, *inputs))
      add_input_file(&search, *inputs, name);
  }
  for (guint i = list->passed_over->len; i-- > 0;)
    if (g_hash_table_contains(sidecars, list->passed_over->pdata[i]))
      g_ptr_array_remove_index(list->passed_over, i);
  if (list->tasks->len > 0)
    return g_steal_pointer(&list);
  gc_fail(error, GC_ERROR_INPUT,
          options->exclude     ? _("No images were found that --exclude leaves in")
          : options->recursive ? _("No images were found")
                               : _("No images were found. Subfolders need --recursive."));
  return NULL;
}

void gc_task_list_free(GcTaskList *list) {
  g_ptr_array_unref(list->tasks);
  g_ptr_array_unref(list->passed_over);
  g_free(list);
}

char *gc_task_list_describe_passed_over(const GcTaskList *list) {
  enum { MAX_NAMES = 10 };
  guint count = list->passed_over->len;
  g_autoptr(GString) names = g_string_new(NULL);

  if (count == 0)
    return NULL;
  for (guint i = 0; i < MIN(count, MAX_NAMES); i++) {
    g_autofree char *name = gc_printable(list->passed_over->pdata[i]);

    g_string_append_printf(names, "%s%s", i ? ", " : "", name);
  }
  if (count > MAX_NAMES)
    g_string_append(names, ", ...");
  return g_strdup_printf(_("Files that are left out, as they are not named as images: %u (%s)"),
                         count, names->str);
}

guint gc_task_list_count(const GcTaskList *list, GcTaskState state) {
  guint count = 0;

  for (guint i = 0; i < list->tasks->len; i++)
    count += ((const GcTask *)list->tasks->pdata[i])->state == state;
  return count;
}
