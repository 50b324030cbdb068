/* Turns inputs into a list of tasks, one for each file. Nothing is opened or written here. */
#pragma once

#include "batch/plan/options.h"
#include "batch/plan/pattern.h"

G_BEGIN_DECLS

typedef enum { GC_TASK_PENDING, GC_TASK_DONE, GC_TASK_SKIPPED, GC_TASK_FAILED } GcTaskState;
/* The first image is followed by those of any further sizes. */
enum { GC_OUTPUT_IMAGE, GC_OUTPUT_HISTOGRAM = GC_MAX_SIZES, GC_N_OUTPUTS };

typedef struct {
  char *path;      /* NULL if this kind was not asked for */
  char *target;    /* the absolute path of the file to write */
  gboolean exists; /* when the list was made. No other file is ever replaced. */
} GcOutput;

typedef struct {
  char *input;
  char *relative;    /* its name below the folder that was searched */
  int width, height; /* of its first picture, upright, if --name asks for them */
  GcMoment taken;    /* likewise */
  int number;        /* in the order of taking, from 1 */
  GcOutput outputs[GC_N_OUTPUTS];
  GcTaskState state;
  GcVia via;      /* GC_VIA_AUTO until it is sent down a route */
  gboolean alone; /* it needs more than its share of the memory */
  char *error;    /* why it failed */
  GStrv notes;    /* what had to change on the way; may be NULL */
  GcCodecChoice decoder, encoder;
  double seconds; /* in its server */
} GcTask;

typedef struct {
  GPtrArray *tasks;
  GPtrArray *passed_over; /* the paths of files in folders that are not named as images */
} GcTaskList;

/* @inputs are files and folders, and @folder is the outputs'. An input that is no regular file gets
 * a task that has failed. No image at all is an input error. */
GcTaskList *gc_task_list_new(const char *const *inputs, const char *folder,
                             const GcBatchOptions *options, GError **error);
void gc_task_list_free(GcTaskList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcTaskList, gc_task_list_free)

/* A line that counts the files passed over and names the first few, or NULL if there are none. */
char *gc_task_list_describe_passed_over(const GcTaskList *list);

guint gc_task_list_count(const GcTaskList *list, GcTaskState state);

void gc_task_fail(GcTask *task, const char *format, ...) G_GNUC_PRINTF(2, 3);

G_END_DECLS
