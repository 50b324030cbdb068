#include "batch/plan/naming.h"

#include "batch/plan/files.h"
#include "batch/plan/formats.h"
#include "batch/plan/pattern.h"
#include "engine/base/error.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_CLASHES_SHOWN = 10 };

typedef struct {
  const GcBatchOptions *options;
  const char *folder;
  gboolean images;
  GHashTable *writers; /* a resolved output, to its task */
  GString *clashes;
  guint n_clashes;
  gboolean has_twins; /* two inputs that clash differ in their extensions, as a raw file and its
                         JPEG do */
  int digits;
} Planner;

/* @format has a %s for each of the three paths. */
static G_GNUC_PRINTF(2, 0) void add_clash(Planner *planner, const char *format, const char *a,
                                          const char *b, const char *c) {
  g_autofree char *first = gc_printable(a), *second = gc_printable(b), *third = gc_printable(c);

  if (planner->n_clashes++ >= MAX_CLASHES_SHOWN)
    return;
  g_string_append(planner->clashes, "\n  ");
  g_string_append_printf(planner->clashes, format, first, second, third);
}

/* For the image of @size, which is 0 without --sizes. NULL if it would leave the output folder. */
static char *output_name(const Planner *planner, const GcTask *task, int size) {
  const GcBatchOptions *options = planner->options;
  const char *slash = strrchr(task->relative, '/'), *file = slash ? slash + 1 : task->relative;
  const char *own = gc_file_format_find(gc_file_extension(file)) ? gc_file_extension(file) : "";
  const char *extension = planner->images && options->format ? options->format : own;
  const char *pattern = options->name ? options->name : size ? "{stem}-{size}" : NULL;
  g_autofree char *stem = gc_file_stem(file);
  g_autoptr(GcRecipe) fit =
      gc_pattern_has(pattern, GC_NAME_SIDES) ? gc_recipe_with_size(NULL, size) : NULL;
  GcNameFields fields = {stem, own,         task->width,  task->height,
                         size, task->taken, task->number, planner->digits};

  if (fit)
    gc_recipe_result_size(fit, &fields.width, &fields.height, NULL);

  g_autofree char *name = pattern ? gc_pattern_expand(pattern, &fields) : g_strdup(stem);

  if (!name)
    return NULL;
  return g_strdup_printf("%.*s%s%s%s", (int)(file - task->relative), task->relative, name,
                         *extension ? "." : "", extension);
}

/* An input that is a link, and is filtered in place, stands for the file that it leads to. Any
 * other link is itself replaced. */
static char *find_target(const char *output, const char *input) {
  g_autofree char *target = gc_path_resolve(output), *source = gc_path_resolve(input);
  char *real = g_str_equal(target, source) ? realpath(target, NULL) : NULL;

  return real ? real : g_steal_pointer(&target);
}

static gboolean name_outputs(const Planner *planner, GcTask *task) {
  const GcBatchOptions *options = planner->options;

  if (!task->taken.day && gc_pattern_has(options->name, GC_NAME_MOMENT)) {
    gc_task_fail(task, _("It does not say when it was taken, which --name needs"));
    return FALSE;
  }
  for (int i = 0; i < MAX(options->output.n_sizes, 1); i++) {
    g_autofree char *name = output_name(planner, task, options->output.sizes[i]);

    if (!name) {
      gc_task_fail(task, _("With --name, its result would not lie inside the output folder"));
      return FALSE;
    }

    g_autofree char *path = g_build_filename(planner->folder, name, NULL);

    if (planner->images)
      task->outputs[GC_OUTPUT_IMAGE + i].path = g_strdup(path);
    if (options->histogram && i == 0)
      task->outputs[GC_OUTPUT_HISTOGRAM].path =
          g_strconcat(path, ".histogram.", options->histogram_format, NULL);
  }
  return TRUE;
}

/* Those without a date come last. Equal ones keep their order, since GLib's sort is stable. */
static int compare_moments(gconstpointer first, gconstpointer second) {
  const GcMoment a = (*(const GcTask *const *)first)->taken,
                 b = (*(const GcTask *const *)second)->taken;

  return !a.day != !b.day ? !a.day - !b.day
         : a.day != b.day ? a.day - b.day
                          : a.millisecond - b.millisecond;
}

/* Returns how many digits a number has. */
static int number_tasks(const GcTaskList *list) {
  g_autoptr(GPtrArray) order = g_ptr_array_new();
  int digits = 3;

  g_ptr_array_extend(order, list->tasks, NULL, NULL);
  g_ptr_array_sort(order, compare_moments);
  for (guint i = 0; i < order->len; i++)
    ((GcTask *)order->pdata[i])->number = (int)i + 1;
  for (guint left = order->len; left >= 1000; left /= 10)
    digits++;
  return digits;
}

/* Returns FALSE for a file that is listed a second time. */
static gboolean claim_outputs(Planner *planner, GcTask *task) {
  for (int kind = 0; kind < GC_N_OUTPUTS; kind++) {
    const char *output = task->outputs[kind].path;

    if (!output)
      continue;

    char *resolved = task->outputs[kind].target = find_target(output, task->input);
    const GcTask *other = g_hash_table_lookup(planner->writers, resolved);

    if (!other) {
      g_hash_table_insert(planner->writers, g_strdup(resolved), task);
      continue;
    }
    /* A picture that is smaller than two sizes has the same sides in both. */
    if (other == task) {
      g_clear_pointer(&task->outputs[kind].path, g_free);
      continue;
    }
    planner->has_twins |=
        !g_str_equal(gc_file_extension(other->input), gc_file_extension(task->input));
    if (kind == (planner->images ? GC_OUTPUT_IMAGE : GC_OUTPUT_HISTOGRAM) &&
        gc_same_file(other->input, task->input))
      return FALSE;
    add_clash(planner, _("\"%s\" and \"%s\" would both become \"%s\""), other->input, task->input,
              output);
    break;
  }
  return TRUE;
}

/* An input that is another task's output would be lost or filtered twice under --overwrite. */
static void check_not_written(Planner *planner, const GcTask *task) {
  g_autofree char *named = gc_path_resolve(task->input), *real = realpath(task->input, NULL);
  const char *const names[] = {named, real ? real : named};

  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    const GcTask *writer = g_hash_table_lookup(planner->writers, names[i]);

    if (writer && writer != task) {
      add_clash(planner, _("\"%s\" would become \"%s\", which is the input \"%s\""), writer->input,
                names[i], task->input);
      return;
    }
  }
}

/* The mode is checked too, since access() lets root write to any file. */
static gboolean is_protected(const char *path, const struct stat *file) {
  return !(file->st_mode & 0222) || (access(path, W_OK) != 0 && errno == EACCES);
}

static void check_existing(GcTask *task, const GcBatchOptions *options) {
  gboolean missing = FALSE;

  for (GcOutput *output = task->outputs; output < task->outputs + GC_N_OUTPUTS; output++) {
    struct stat file;

    if (!output->path)
      continue;
    output->exists = lstat(output->target, &file) == 0;
    missing |= !output->exists;
    if (!output->exists)
      continue;

    g_autofree char *name = gc_printable(output->path);

    if (!S_ISREG(file.st_mode) && !S_ISLNK(file.st_mode))
      gc_task_fail(task, _("\"%s\" exists, and is not a regular file"), name);
    else if (!options->overwrite && !options->skip_existing)
      gc_task_fail(task, _("\"%s\" exists. Add --overwrite or --skip-existing."), name);
    else if (options->overwrite && is_protected(output->target, &file))
      gc_task_fail(task, _("\"%s\" is write-protected"), name);
  }
  if (task->state == GC_TASK_PENDING && options->skip_existing && !missing)
    task->state = GC_TASK_SKIPPED;
}

gboolean gc_task_list_name(GcTaskList *list, const char *folder, gboolean images,
                           const GcBatchOptions *options, GError **error) {
  g_autoptr(GHashTable) writers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GString) clashes = g_string_new(NULL);
  Planner planner = {.options = options,
                     .folder = folder,
                     .images = images,
                     .writers = writers,
                     .clashes = clashes,
                     .digits = number_tasks(list)};

  for (guint i = 0; i < list->tasks->len;) {
    GcTask *task = list->tasks->pdata[i];

    if (task->state == GC_TASK_PENDING && name_outputs(&planner, task) &&
        !claim_outputs(&planner, task))
      g_ptr_array_remove_index(list->tasks, i);
    else
      i++;
  }
  for (guint i = 0; i < list->tasks->len; i++) {
    GcTask *task = list->tasks->pdata[i];

    if (task->state == GC_TASK_PENDING) {
      check_not_written(&planner, task);
      check_existing(task, options);
    }
  }
  if (planner.has_twins)
    g_string_append_printf(
        clashes, "\n%s",
        _("Leave one kind out, as with --exclude '*.jpg', or put {ext} into --name."));
  if (planner.n_clashes)
    return gc_fail(error, GC_ERROR_INPUT, _("Nothing was done, because names clash (%u in all):%s"),
                   planner.n_clashes, clashes->str);
  return TRUE;
}
