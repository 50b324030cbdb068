/* The Batch window's folders and options. They become the words of gimp-cuda-batch's command line,
 * which the command's own parser reads, so the window and a copied command do the same. */
#pragma once

#include "batch/plan/options.h"
#include "plugin/ui/widgets/listener.h"
#include "plugin/ui/widgets/toolkit.h"

typedef struct {
  char *input, *output; /* absolute paths of folders */
  GStrv words;          /* the command's name, and the options that are not at their defaults */
  GcBatchOptions options;
} GcBatchChoices;

void gc_batch_choices_clear(GcBatchChoices *choices);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcBatchChoices, gc_batch_choices_clear)

GtkWidget *gc_batch_form_new(GcListener listener);

/* The state is what the controls show, valid or not. Unknown words are ignored. */
GStrv gc_batch_form_get_state(GtkWidget *form);
void gc_batch_form_set_state(GtkWidget *form, const char *const *state);

/* Fills in @choices, which is empty, or says what the user must correct. */
gboolean gc_batch_form_read(GtkWidget *form, GcBatchChoices *choices, GError **error);

/* A batch's message, with the form's labels in place of the command's options. */
char *gc_batch_form_reword(const char *message);
