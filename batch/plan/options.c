#include "batch/plan/options.h"

#include "batch/plan/formats.h"
#include "batch/plan/pattern.h"
#include "engine/base/error.h"
#include "engine/base/histogram.h"

#include <glib/gi18n-lib.h>
#include <stdlib.h>

enum {
  MAX_JOBS = 256,
  MAX_TIMEOUT = 1000000,
  MAX_KB = 1000000000,
  LARGEST_SIZE = 500000,
  LONGEST_TEXT = 1000
};

const char *const gc_via_names[] = {"auto", "direct", "gimp", NULL};

static gboolean read_number(const char *option, const char *text, int min, int max, int *number,
                            GError **error) {
  gint64 value;

  if (!g_ascii_string_to_signed(text, 10, min, max, &value, NULL))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("%s is \"%s\", but must be a whole number from %d to %d"), option, text, min,
                   max);
  *number = (int)value;
  return TRUE;
}

static gboolean set_number(const char *option, const char *text, gpointer data, GError **error) {
  GcBatchOptions *options = data;

  if (g_str_equal(option, "--quality"))
    return read_number(option, text, 1, 100, &options->output.quality, error);
  if (g_str_equal(option, "--max-kb"))
    return read_number(option, text, 1, MAX_KB, &options->output.max_kb, error);
  if (g_str_equal(option, "--timeout"))
    return read_number(option, text, 1, MAX_TIMEOUT, &options->timeout, error);
  if (g_str_equal(option, "--bins"))
    return read_number(option, text, GC_HISTOGRAM_MIN_BINS, GC_HISTOGRAM_MAX_BINS,
                       &options->output.binning.bins, error);
  return read_number(option, text, 1, MAX_JOBS, &options->jobs, error);
}

static gboolean fail_choice(const char *option, const char *text, const char *choices,
                            GError **error) {
  return gc_fail(error, GC_ERROR_INPUT, _("%s is \"%s\", but must be one of: %s"), option, text,
                 choices);
}

static gboolean set_format(const char *option, const char *text, gpointer data, GError **error) {
  GcBatchOptions *options = data;
  const char *extension = text + (text[0] == '.');
  const GcFileFormat *format = gc_file_format_find(extension);

  if (!format || !gc_file_format_is_written(format)) {
    g_autofree char *list = gc_file_formats_writable();

    return fail_choice(option, text, list, error);
  }
  g_free(options->format);
  options->format = g_ascii_strdown(extension, -1);
  return TRUE;
}

static gboolean set_histogram_format(const char *option, const char *text, gpointer data,
                                     GError **error) {
  GcBatchOptions *options = data;

  if (!g_strv_contains((const char *const[]){"csv", "json", "png", "svg", NULL}, text))
    return fail_choice(option, text, "csv, json, png, svg", error);
  g_free(options->histogram_format);
  options->histogram_format = g_strdup(text);
  options->histogram = TRUE;
  return TRUE;
}

static gboolean set_via(const char *option, const char *text, gpointer data, GError **error) {
  for (GcVia via = GC_VIA_AUTO; gc_via_names[via]; via++)
    if (g_str_equal(text, gc_via_names[via])) {
      ((GcBatchOptions *)data)->via = via;
      return TRUE;
    }
  return fail_choice(option, text, "auto, direct, gimp", error);
}

static gboolean set_codec(const char *option, const char *text, gpointer data, GError **error) {
  for (GcCodecChoice codec = GC_CODEC_AUTO; gc_codec_names[codec]; codec++)
    if (g_str_equal(text, gc_codec_names[codec])) {
      ((GcBatchOptions *)data)->output.codec = codec;
      return TRUE;
    }
  return fail_choice(option, text, "auto, cpu, gpu", error);
}

static gboolean set_depth(const char *option, const char *text, gpointer data, GError **error) {
  static const GcDepth depths[] = {GC_DEPTH_8, GC_DEPTH_16, GC_DEPTH_FLOAT};

  for (size_t i = 0; i < G_N_ELEMENTS(depths); i++)
    if (g_str_equal(text, gc_depth_name(depths[i]))) {
      ((GcBatchOptions *)data)->output.depth = depths[i];
      return TRUE;
    }
  return fail_choice(option, text, "8, 16, float", error);
}

static gboolean set_range(const char *option, const char *text, gpointer data, GError **error) {
  GcBatchOptions *options = data;
  GcBinning *binning = &options->output.binning;
  char *colon = NULL, *end = NULL;

  options->histogram = TRUE;
  binning->span = g_str_equal(text, "auto")   ? GC_SPAN_DATA
                  : g_str_equal(text, "full") ? GC_SPAN_TYPE
                                              : GC_SPAN_GIVEN;
  if (binning->span != GC_SPAN_GIVEN)
    return TRUE;
  binning->low = g_ascii_strtod(text, &colon);
  if (colon > text && *colon == ':')
    binning->high = g_ascii_strtod(colon + 1, &end);
  if (end && end > colon + 1 && !*end && binning->low < binning->high &&
      binning->high - binning->low < 1e30)
    return TRUE;
  return gc_fail(error, GC_ERROR_INPUT,
                 _("%s is \"%s\", but must be auto, full, or two rising numbers as in 0:4096"),
                 option, text);
}

static int largest_first(const void *a, const void *b) {
  return *(const int *)b - *(const int *)a;
}

static gboolean set_sizes(const char *option, const char *text, gpointer data, GError **error) {
  GcOutputOptions *output = &((GcBatchOptions *)data)->output;
  g_auto(GStrv) words = g_strsplit(*text ? text : " ", ",", -1);

  if (g_strv_length(words) > GC_MAX_SIZES)
    return gc_fail(error, GC_ERROR_INPUT, _("%s takes at most %d sizes"), option, GC_MAX_SIZES);
  for (output->n_sizes = 0; words[output->n_sizes]; output->n_sizes++)
    if (!read_number(option, g_strstrip(words[output->n_sizes]), 1, LARGEST_SIZE,
                     &output->sizes[output->n_sizes], error))
      return FALSE;
  qsort(output->sizes, (size_t)output->n_sizes, sizeof *output->sizes, largest_first);
  return TRUE;
}

static gboolean set_subsampling(const char *option, const char *text, gpointer data,
                                GError **error) {
  if (!g_strv_contains((const char *const[]){"444", "422", "420", NULL}, text))
    return fail_choice(option, text, "444, 422, 420", error);
  return read_number(option, text, 420, 444, &((GcBatchOptions *)data)->output.subsampling, error);
}

static gboolean set_rights(const char *option, const char *text, gpointer data, GError **error) {
  GcRights *rights = &((GcBatchOptions *)data)->output.rights;

  if (!g_utf8_validate(text, -1, NULL) || g_utf8_strlen(text, -1) > LONGEST_TEXT ||
      !g_regex_match_simple("\\A\\P{Cc}+\\z", text, 0, 0))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("%s must be one line of UTF-8, with 1 to %d characters"), option,
                   LONGEST_TEXT);
  *(g_str_equal(option, "--artist") ? &rights->artist : &rights->copyright) = g_intern_string(text);
  return TRUE;
}

static gboolean set_name(G_GNUC_UNUSED const char *option, const char *text, gpointer data,
                         GError **error) {
  GcBatchOptions *options = data;

  g_free(options->name);
  options->name = g_strdup(text);
  return gc_pattern_check(text, error);
}

gboolean gc_batch_options_note(GcBatchOptions *options, const char *option, const char *text,
                               GError **error) {
  const char *before = g_datalist_get_data(&options->given, option);

  if (before && !g_str_equal(before, text))
    return gc_fail(error, GC_ERROR_INPUT, _("%s is given twice, with different values"), option);
  g_datalist_set_data_full(&options->given, option, g_strdup(text), g_free);
  return TRUE;
}

static gboolean set_value(const char *spelling, const char *text, gpointer data, GError **error) {
  static const struct {
    const char *option;
    GOptionArgFunc set;
  } setters[] = {{"--format", set_format},
                 {"--name", set_name},
                 {"--sizes", set_sizes},
                 {"--depth", set_depth},
                 {"--subsampling", set_subsampling},
                 {"--copyright", set_rights},
                 {"--artist", set_rights},
                 {"--histogram-format", set_histogram_format},
                 {"--range", set_range},
                 {"--via", set_via},
                 {"--codec", set_codec}};
  const char *option = g_str_equal(spelling, "-j") ? "--jobs" : spelling;
  GOptionArgFunc set = set_number;

  for (size_t i = 0; i < G_N_ELEMENTS(setters); i++)
    if (g_str_equal(option, setters[i].option))
      set = setters[i].set;
  return gc_batch_options_note(data, option, text, error) && set(option, text, data, error);
}

GOptionContext *gc_batch_options_context(GcBatchOptions *options, const char *parameters) {
  const GOptionEntry entries[] = {
      {"recursive", 'R', 0, G_OPTION_ARG_NONE, &options->recursive,
       N_("Go into subfolders, and keep their tree"), NULL},
      {"format", 0, 0, G_OPTION_ARG_CALLBACK, set_value,
       N_("Write this format, not each input's own"), "EXT"},
      {"exclude", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->exclude,
       N_("Leave out the names that match, as in '*.jpg'"), N_("PATTERN")},
      {"name", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, set_value,
       N_("Name each result from {stem}, {date}, {n}, {size} and more"), N_("PATTERN")},
      {"sizes", 0, 0, G_OPTION_ARG_CALLBACK, set_value,
       N_("Fit a result into each of these sizes, as in 2048,1024"), N_("LIST")},
      {"depth", 0, 0, G_OPTION_ARG_CALLBACK, set_value, N_("The results' depth: 8, 16 or float"),
       N_("DEPTH")},
      {"srgb", 0, 0, G_OPTION_ARG_NONE, &options->output.srgb, N_("Convert each result to sRGB"),
       NULL},
      {"use-profile", 0, 0, G_OPTION_ARG_NONE, &options->output.use_profile,
       N_("Treat every file as a photograph, never as measured data"), NULL},
      {"quality", 0, 0, G_OPTION_ARG_CALLBACK, set_value,
       N_("The quality of a lossy format, 1 to 100"), "N"},
      {"max-kb", 0, 0, G_OPTION_ARG_CALLBACK, set_value,
       N_("Lower the quality until a result fits in so many kB"), "N"},
      {"progressive", 0, 0, G_OPTION_ARG_NONE, &options->output.progressive,
       N_("Write JPEG that sharpens while it loads"), NULL},
      {"subsampling", 0, 0, G_OPTION_ARG_CALLBACK, set_value,
       N_("JPEG's colour detail: 444 (all), 422 or 420 (least)"), "N"},
      {"copyright", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, set_value,
       N_("Write this copyright line into each result's metadata"), N_("TEXT")},
      {"artist", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, set_value,
       N_("Write this photographer's name into each result's metadata"), N_("TEXT")},
      {"strip", 0, 0, G_OPTION_ARG_NONE, &options->output.strip,
       N_("Leave out EXIF, XMP, IPTC and the GPS position"), NULL},
      {"strip-gps", 0, 0, G_OPTION_ARG_NONE, &options->output.strip_gps,
       N_("Leave out the GPS position and place names, and keep the rest"), NULL},
      {"keep-attachments", 0, 0, G_OPTION_ARG_NONE, &options->output.keep_attachments,
       N_("Keep second pictures, gain maps and videos, unfiltered"), NULL},
      {"keep-dates", 0, 0, G_OPTION_ARG_NONE, &options->output.keep_dates,
       N_("Give each result its input's time of last change"), NULL},
      {"overwrite", 0, 0, G_OPTION_ARG_NONE, &options->overwrite, N_("Replace outputs that exist"),
       NULL},
      {"skip-existing", 0, 0, G_OPTION_ARG_NONE, &options->skip_existing,
       N_("Leave outputs that exist, to resume a batch"), NULL},
      {"histogram", 0, 0, G_OPTION_ARG_NONE, &options->histogram,
       N_("Write each image's histogram"), NULL},
      {"histogram-format", 0, 0, G_OPTION_ARG_CALLBACK, set_value,
       N_("Write it as csv (the default), json, png or svg"), "EXT"},
      {"bins", 0, 0, G_OPTION_ARG_CALLBACK, set_value, N_("The histogram's bins (256)"), "N"},
      {"range", 0, 0, G_OPTION_ARG_CALLBACK, set_value,
       N_("Count the file's own numbers: auto, full or LOW:HIGH"), N_("RANGE")},
      {"stack", 0, 0, G_OPTION_ARG_NONE, &options->output.stack,
       N_("Measure all pages of any file together"), NULL},
      {"jobs", 'j', 0, G_OPTION_ARG_CALLBACK, set_value,
       N_("Do N files at once (default: by cores and memory)"), "N"},
      {"via", 0, 0, G_OPTION_ARG_CALLBACK, set_value,
       N_("The route: auto (the default), direct or gimp"), N_("ROUTE")},
      {"codec", 0, 0, G_OPTION_ARG_CALLBACK, set_value,
       N_("What decodes and encodes JPEG: auto (the default), cpu or gpu"), N_("CODEC")},
      {"timeout", 0, 0, G_OPTION_ARG_CALLBACK, set_value,
       N_("Give up on a file that stalls this long (120)"), N_("SECONDS")},
      {NULL, 0, 0, 0, NULL, NULL, NULL},
  };
  GOptionContext *context = g_option_context_new(parameters);
  GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, options, NULL);

  *options = (GcBatchOptions){.histogram_format = g_strdup("csv"),
                              .output.binning.bins = GC_HISTOGRAM_DEFAULT_BINS,
                              .timeout = 120};
  g_option_group_add_entries(group, entries);
  g_option_group_set_translation_domain(group, GETTEXT_PACKAGE);
  g_option_context_set_main_group(context, group);
  return context;
}

/* GLib does not read "-j8", which is how make and GNU Parallel have taught people to write it. */
static GStrv split_jobs(char *const *argv) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  gboolean options_ended = FALSE;

  for (; *argv; argv++) {
    gboolean joined =
        !options_ended && g_str_has_prefix(*argv, "-j") && g_ascii_isdigit((*argv)[2]);

    if (joined)
      g_strv_builder_add(words, "-j");
    g_strv_builder_add(words, *argv + (joined ? 2 : 0));
    options_ended |= g_str_equal(*argv, "--");
  }
  return g_strv_builder_end(words);
}

gboolean gc_batch_options_parse(GcBatchOptions *options, GOptionContext *context, char *const *argv,
                                GError **error) {
  g_auto(GStrv) words = split_jobs(argv);

  if (!g_option_context_parse_strv(context, &words, error))
    return FALSE;
  if (words[1])
    return gc_fail(error, GC_ERROR_INPUT,
                   _("\"%s\" is not an option. They are written as in \"--format png\"."),
                   words[1]);
  if (options->overwrite && options->skip_existing)
    return gc_fail(error, GC_ERROR_INPUT,
                   _("Give either --overwrite or --skip-existing, not both"));
  if (gc_pattern_has(options->name, GC_NAME_SIZE) && !options->output.n_sizes)
    return gc_fail(error, GC_ERROR_INPUT, _("--name has {size}, which needs --sizes"));
  if (options->name && options->output.n_sizes > 1 &&
      !gc_pattern_has(options->name, GC_NAME_SIZE) && !gc_pattern_has(options->name, GC_NAME_SIDES))
    return gc_fail(error, GC_ERROR_INPUT, _("With several sizes, --name needs {size}"));
  options->output.strip_gps |= options->output.strip;

  const GcFileFormat *format = options->format ? gc_file_format_find(options->format) : NULL;

  if (format && options->via == GC_VIA_DIRECT && !(format->traits & GC_WRITTEN))
    return gc_fail(error, GC_ERROR_INPUT, _("--via %s cannot write %s"), gc_via_names[options->via],
                   format->name);
  return TRUE;
}

gboolean gc_batch_options_suffice(const GcBatchOptions *options) {
  const GcOutputOptions *output = &options->output;

  return options->histogram || options->format || options->name || output->depth || output->srgb ||
         output->strip_gps || output->n_sizes || output->max_kb || output->progressive ||
         output->subsampling || output->rights.copyright || output->rights.artist;
}

void gc_batch_options_clear(GcBatchOptions *options) {
  g_clear_pointer(&options->name, g_free);
  g_clear_pointer(&options->format, g_free);
  g_clear_pointer(&options->exclude, g_strfreev);
  g_datalist_clear(&options->given);
  g_clear_pointer(&options->histogram_format, g_free);
}
