#include "plugin/ui/windows/batch-form.h"

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "plugin/ui/widgets/folder-entry.h"
#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>

#define STATE "gc-batch-form"

typedef enum { FOLDER, TEXT, NUMBER, SWITCH, CHOICE } Kind;

typedef struct {
  const char *label, *word; /* no word for the default */
} Choice;

typedef struct {
  Kind kind;
  const char *word; /* a switch's, or what stands before the value */
  const char *label, *tooltip;
  const Choice *choices; /* ends with a NULL label */
} Control;

static const Choice existing[] = {
    {N_("Skip them"), "--skip-existing"}, {N_("Replace them"), "--overwrite"}, {0}};
static const Choice formats[] = {
    {N_("As each input"), NULL}, {"JPEG", "--format=jpg"},    {"PNG", "--format=png"},
    {"TIFF", "--format=tif"},    {"WebP", "--format=webp"},   {"AVIF", "--format=avif"},
    {"HEIF", "--format=heic"},   {"JPEG XL", "--format=jxl"}, {"OpenEXR", "--format=exr"},
    {"FITS", "--format=fits"},   {"XCF", "--format=xcf"},     {0}};
static const Choice depths[] = {{N_("As each input"), NULL},
                                {N_("8 bits"), "--depth=8"},
                                {N_("16 bits"), "--depth=16"},
                                {N_("Floating point"), "--depth=float"},
                                {0}};
static const Choice metadata[] = {{N_("Keep all"), NULL},
                                  {N_("Leave out the GPS position"), "--strip-gps"},
                                  {N_("Leave out all"), "--strip"},
                                  {0}};

static const Choice subsamplings[] = {{N_("As each input"), NULL},
                                      {N_("All (4:4:4)"), "--subsampling=444"},
                                      {N_("Half (4:2:2)"), "--subsampling=422"},
                                      {N_("A quarter (4:2:0)"), "--subsampling=420"},
                                      {0}};

static const Control controls[] = {
    {FOLDER, "input=", N_("_Images in:"), N_("Choose the Folder of Images"), NULL},
    {SWITCH, "--recursive", N_("Include su_bfolders"),
     N_("Go into subfolders, and keep their tree"), NULL},
    {FOLDER, "output=", N_("R_esults in:"), N_("Choose the Folder for the Results"), NULL},
    {CHOICE, NULL, N_("E_xisting results:"),
     N_("Skipping them resumes a batch. Nothing is replaced before you have confirmed it."),
     existing},
    {TEXT, "--name=", N_("_Name:"),
     N_("A pattern such as {date}-{n}, without the extension. {stem} is the input's name, which an "
        "empty field keeps. There are also {time}, {size}, {width}, {height} and {ext}."),
     NULL},
    {CHOICE, NULL, N_("F_ormat:"), N_("Write this format, not each input's own"), formats},
    {NUMBER, "--quality=", N_("_Quality:"), N_("The quality of a lossy format, 1 to 100"), NULL},
    {CHOICE, NULL, N_("De_pth:"),
     N_("16 bits and floating point need a format that holds them, such as TIFF"), depths},
    {CHOICE, NULL, N_("Metadata:"), N_("The camera's data, the caption and the GPS position"),
     metadata},
    {SWITCH, "--keep-attachments", N_("Keep gain maps and videos as they _were"),
     N_("Gain maps and videos are not filtered, so they still show the old picture"), NULL},
    {SWITCH, "--srgb", N_("Convert to sR_GB"), N_("For the web, mail and print shops"), NULL},
    {SWITCH, "--keep-dates", N_("_Keep the files' dates"),
     N_("Give each result its input's time of last change"), NULL},

    {TEXT, "--sizes=", N_("Sizes:"), N_("Fit a result into each of these sizes, as in 2048,1024"),
     NULL},
    {TEXT, "--max-kb=", N_("Limit in kB:"),
     N_("Lower the quality until a result fits in so many kB"), NULL},
    {TEXT, "--copyright=", N_("Copyright:"),
     N_("Write this copyright line into each result's metadata"), NULL},
    {TEXT, "--artist=", N_("Artist:"),
     N_("Write this photographer's name into each result's metadata"), NULL},
    {TEXT, "--exclude=", N_("Leave out:"), N_("Leave out the names that match, as in '*.jpg'"),
     NULL},
    {CHOICE, NULL, N_("JPEG's colour detail:"), N_("Less of it gives smaller files"), subsamplings},
    {SWITCH, "--progressive", N_("Progressive JPEG"), N_("Write JPEG that sharpens while it loads"),
     NULL},
};

enum { INPUT = 0, OUTPUT = 2, FIRST_OF_DELIVERY = 12, N_CONTROLS = G_N_ELEMENTS(controls) };

typedef struct {
  GcListener listener;
  GtkWidget *widgets[N_CONTROLS];
} Form;

static void changed(const Form *form) {
  gc_notify(form->listener);
}

static gboolean label_zero(GtkSpinButton *spin) {
  if (gtk_spin_button_get_value_as_int(spin) != 0)
    return FALSE;
  gtk_entry_set_text(GTK_ENTRY(spin), _("Automatic"));
  return TRUE;
}

static GtkWidget *number_new(void) {
  GtkWidget *spin = gimp_spin_button_new_with_range(0, 100, 1);

  gtk_spin_button_set_numeric(GTK_SPIN_BUTTON(spin), FALSE);
  g_signal_connect(spin, "output", G_CALLBACK(label_zero), NULL);
  label_zero(GTK_SPIN_BUTTON(spin));
  return spin;
}

static GtkWidget *choice_new(const Choice *choices) {
  GtkWidget *combo = gtk_combo_box_text_new();

  for (; choices->label; choices++)
    gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(combo), _(choices->label));
  gtk_combo_box_set_active(GTK_COMBO_BOX(combo), 0);
  return combo;
}

static GtkWidget *add_control(GtkWidget *table, int row, const Control *control, Form *form) {
  Kind kind = control->kind;
  GtkWidget *widget = kind == SWITCH   ? gtk_check_button_new_with_mnemonic(_(control->label))
                      : kind == CHOICE ? choice_new(control->choices)
                      : kind == NUMBER ? number_new()
                                       : g_object_new(GTK_TYPE_ENTRY, "width-chars", 34, NULL);
  GtkWidget *cell = kind == FOLDER ? gc_folder_row_new(widget, _(control->tooltip)) : widget;

  if (kind == SWITCH)
    gc_table_attach(table, cell, 1, row, 1, GC_GROW_X);
  else
    gtk_label_set_mnemonic_widget(
        GTK_LABEL(gc_table_add_row(table, row, _(control->label), cell, GC_GROW_X)), widget);
  if (kind != FOLDER)
    gtk_widget_set_tooltip_text(widget, _(control->tooltip));
  g_signal_connect_swapped(widget,
                           kind == SWITCH   ? "toggled"
                           : kind == NUMBER ? "value-changed"
                                            : "changed",
                           G_CALLBACK(changed), form);
  return widget;
}

GtkWidget *gc_batch_form_new(GcListener listener) {
  GtkWidget *notebook = gtk_notebook_new(), *table = NULL;
  Form *form = g_new(Form, 1);

  form->listener = listener;
  for (int i = 0; i < N_CONTROLS; i++) {
    if (i == 0 || i == FIRST_OF_DELIVERY) {
      GtkWidget *page = gc_pad(gc_vbox_new(0), 6);

      table = gc_box_add(page, gc_table_new(4, 6));
      gtk_notebook_append_page(GTK_NOTEBOOK(notebook), page,
                               gtk_label_new(i ? _("Delivery") : _("Files")));
    }
    form->widgets[i] = add_control(table, i % FIRST_OF_DELIVERY, &controls[i], form);
  }
  g_object_set_data_full(G_OBJECT(notebook), STATE, form, g_free);
  return notebook;
}

/* Returns NULL if the control is at its default. */
static char *get_word(const Control *control, GtkWidget *widget) {
  if (control->kind == SWITCH)
    return gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(widget)) ? g_strdup(control->word) : NULL;
  if (control->kind == CHOICE)
    return g_strdup(control->choices[gtk_combo_box_get_active(GTK_COMBO_BOX(widget))].word);
  if (control->kind == NUMBER) {
    int number = gtk_spin_button_get_value_as_int(GTK_SPIN_BUTTON(widget));

    return number ? g_strdup_printf("%s%d", control->word, number) : NULL;
  }

  const char *text = gtk_entry_get_text(GTK_ENTRY(widget));

  return *text ? g_strconcat(control->word, text, NULL) : NULL;
}

/* Does nothing with another control's word. */
static void set_word(const Control *control, GtkWidget *widget, const char *word) {
  for (int i = 0; control->kind == CHOICE && control->choices[i].label; i++)
    if (g_strcmp0(control->choices[i].word, word) == 0)
      gtk_combo_box_set_active(GTK_COMBO_BOX(widget), i);
  if (control->kind == CHOICE || !g_str_has_prefix(word, control->word))
    return;

  const char *value = word + strlen(control->word);

  if (control->kind == SWITCH)
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(widget), TRUE);
  else if (control->kind == NUMBER)
    gtk_spin_button_set_value(GTK_SPIN_BUTTON(widget), (double)g_ascii_strtoll(value, NULL, 10));
  else
    gtk_entry_set_text(GTK_ENTRY(widget), value);
}

static void add_words(GStrvBuilder *words, const Form *form, gboolean with_folders) {
  for (int i = 0; i < N_CONTROLS; i++) {
    g_autofree char *word = get_word(&controls[i], form->widgets[i]);

    if (word && (with_folders || controls[i].kind != FOLDER))
      g_strv_builder_add(words, word);
  }
}

GStrv gc_batch_form_get_state(GtkWidget *notebook) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();

  add_words(words, g_object_get_data(G_OBJECT(notebook), STATE), TRUE);
  return g_strv_builder_end(words);
}

void gc_batch_form_set_state(GtkWidget *notebook, const char *const *state) {
  const Form *form = g_object_get_data(G_OBJECT(notebook), STATE);

  for (; *state; state++)
    for (int i = 0; i < N_CONTROLS; i++)
      set_word(&controls[i], form->widgets[i], *state);
}

gboolean gc_batch_form_read(GtkWidget *notebook, GcBatchChoices *choices, GError **error) {
  const Form *form = g_object_get_data(G_OBJECT(notebook), STATE);
  g_autoptr(GOptionContext) context = gc_batch_options_context(&choices->options, NULL);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();

  g_strv_builder_add(words, "gimp-cuda-batch");
  add_words(words, form, FALSE);
  choices->words = g_strv_builder_end(words);
  choices->input = gc_folder_entry_get_path(form->widgets[INPUT]);
  choices->output = gc_folder_entry_get_path(form->widgets[OUTPUT]);
  if (!choices->input)
    return gc_fail(error, GC_ERROR_INPUT, _("Choose the folder that holds the images."));
  if (!g_file_test(choices->input, G_FILE_TEST_IS_DIR))
    return gc_fail(error, GC_ERROR_INPUT, _("There is no such folder of images. Check its name."));
  if (!choices->output)
    return gc_fail(error, GC_ERROR_INPUT,
                   _("Choose a folder for the results, or type the whole path of a new one."));
  return gc_batch_options_parse(&choices->options, context, choices->words, error);
}

void gc_batch_choices_clear(GcBatchChoices *choices) {
  g_clear_pointer(&choices->input, g_free);
  g_clear_pointer(&choices->output, g_free);
  g_clear_pointer(&choices->words, g_strfreev);
  gc_batch_options_clear(&choices->options);
}

/* Returns the label of an option, which may have "=value". NULL if it has no control. */
static char *describe_word(const char *word) {
  g_autofree char *with_value = g_strconcat(word, "=", NULL);

  for (const Control *control = controls; control < controls + N_CONTROLS; control++) {
    g_autofree char *label = gc_text_plain_label(_(control->label));
    g_auto(GStrv) bare = g_regex_split_simple("\\s*[:：]$", label, 0, 0);

    if (g_strcmp0(control->word, word) == 0 || g_strcmp0(control->word, with_value) == 0)
      return g_strdup(bare[0]);
    for (const Choice *choice = control->choices; choice && choice->label; choice++) {
      if (g_strcmp0(choice->word, word) == 0)
        return g_strdup_printf("%s %s", label, _(choice->label));
      if (choice->word && g_str_has_prefix(choice->word, with_value) && !strchr(word, '='))
        return g_strdup(bare[0]);
    }
  }
  return NULL;
}

static gboolean reword_match(const GMatchInfo *match, GString *out, G_GNUC_UNUSED gpointer data) {
  g_autofree char *text = g_match_info_fetch(match, 0);
  g_autofree char *word = g_strdelimit(g_strdup(text), " ", '=');
  g_autofree char *description = describe_word(word);

  if (description)
    /* Translators: the label of a control, within a sentence. */
    g_string_append_printf(out, _("“%s”"), description);
  else
    g_string_append_printf(out, "%s%s", *text == '-' ? "gimp-cuda-batch " : "", text);
  return FALSE;
}

char *gc_batch_form_reword(const char *message) {
  /* What stands in quotation marks is the user's own text. */
  g_autoptr(GRegex) options = g_regex_new("\"[^\"]*\"|„[^“]*“|“[^”]*”|»[^«]*«|"
                                          "(?<![a-z0-9/.-])--[a-z][a-z-]*( (tif|8|16|float)\\b)?",
                                          0, 0, NULL);
  g_autofree char *valid = g_utf8_make_valid(message, -1);

  return g_regex_replace_eval(options, valid, -1, 0, 0, reword_match, NULL, NULL);
}
