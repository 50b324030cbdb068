#include "engine/job/recipe.h"

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/job/hints.h"

#include <glib/gi18n-lib.h>
#include <string.h>

typedef struct {
  const char *text, *at;
  GcRecipe *recipe;
  GcStep *step;           /* the last one... */
  const char *step_start; /* ...where its name stands... */
  guint64 given;          /* ...and which of its parameters have been set */
  gboolean without_files;
  GError **error;
} Parser;

GcRecipe *gc_recipe_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)gc_step_free);
}

GcRecipe *gc_recipe_copy(const GcRecipe *recipe) {
  GcRecipe *copy = gc_recipe_new();

  for (guint i = 0; i < recipe->len; i++)
    g_ptr_array_add(copy, gc_step_copy(recipe->pdata[i]));
  return copy;
}

#define FAIL(parser, where, ...)                                                                   \
  gc_text_fail((parser)->error, NULL, (parser)->text, where, __VA_ARGS__)

/* Text from a web page or a word processor brings no-break spaces and byte-order marks. */
static gboolean is_space(const char *at) {
  gunichar c = g_utf8_get_char(at);

  return g_unichar_isspace(c) || c == 0xfeff;
}

static gboolean is_quote(char c) {
  return c == '\'' || c == '"';
}

static void skip_space(Parser *parser) {
  while (*parser->at == '#' || is_space(parser->at))
    parser->at = *parser->at == '#' ? parser->at + strcspn(parser->at, "\r\n")
                                    : g_utf8_next_char(parser->at);
}

static char *read_word(Parser *parser) {
  const char *start = parser->at;

  while (*parser->at && !strchr("=#", *parser->at) && !is_space(parser->at))
    parser->at = g_utf8_next_char(parser->at);
  return g_strndup(start, (gsize)(parser->at - start));
}

/* As in a shell, quoted parts that touch make one value. A backslash is an ordinary character. */
static char *read_value(Parser *parser) {
  g_autoptr(GString) value = g_string_new(NULL);
  gboolean quoted = is_quote(*parser->at);

  while (*parser->at && !is_space(parser->at)) {
    const char *start = parser->at;

    if (quoted && is_quote(*start)) {
      const char *end = strchr(start + 1, *start);

      if (!end) {
        FAIL(parser, start, _("this quote is never closed"));
        return NULL;
      }
      g_string_append_len(value, start + 1, end - start - 1);
      parser->at = end + 1;
    } else if (quoted && *start == '#') {
      break;
    } else {
      parser->at = g_utf8_next_char(start);
      g_string_append_len(value, start, parser->at - start);
    }
  }
  return g_string_free(g_steal_pointer(&value), FALSE);
}

static gboolean finish_step(Parser *parser) {
  g_autoptr(GError) cause = NULL;

  if (parser->step && !gc_step_check(parser->step, &cause))
    return FAIL(parser, parser->step_start, "%s: %s", parser->step->filter->name, cause->message);
  return TRUE;
}

static char *shorten(const char *word) {
  return g_utf8_substring(word, 0, MIN(g_utf8_strlen(word, -1), 40));
}

static gboolean refuse_filter(Parser *parser, const char *name, const char *start) {
  g_autofree char *shown = shorten(name);

  if (parser->step && gc_filter_find_param(parser->step->filter, name) >= 0)
    return FAIL(parser, start, _("\"%s\" needs a value, with no space round the \"=\""), shown);
  if (parser->step && strchr("0123456789+-.;,[(", *name))
    return FAIL(parser, start, _("\"%s\" is not a filter. A value with spaces needs quotes."),
                shown);

  g_autofree char *hint = gc_suggest_filter(name);

  return FAIL(parser, start, _("there is no filter \"%s\". %s"), shown, hint);
}

static gboolean start_step(Parser *parser, const char *name, const char *start) {
  const GcFilter *filter = gc_filter_find(name);

  if (!filter)
    return refuse_filter(parser, name, start);
  if (!finish_step(parser))
    return FALSE;
  if (parser->recipe->len == GC_RECIPE_MAX_STEPS)
    return FAIL(parser, start, _("a recipe may have at most %d steps"), GC_RECIPE_MAX_STEPS);
  parser->step = gc_step_new(filter);
  parser->step_start = start;
  parser->given = 0;
  g_ptr_array_add(parser->recipe, parser->step);
  return TRUE;
}

static gboolean refuse_param(Parser *parser, const char *name, const char *start) {
  g_autofree char *shown = shorten(name);

  if (!parser->step)
    return FAIL(parser, start, _("\"%s=\" must follow the name of a filter"), shown);
  const GcFilter *filter = parser->step->filter;
  if (filter->n_params == 0)
    return FAIL(parser, start, _("%s has no parameters"), filter->name);

  g_autofree char *hint = gc_suggest_param(filter, name);

  return FAIL(parser, start, _("%s has no parameter \"%s\". %s"), filter->name, shown, hint);
}

static gboolean set_param(Parser *parser, const char *name, const char *start) {
  int index = parser->step ? gc_filter_find_param(parser->step->filter, name) : -1;
  g_autoptr(GError) cause = NULL;

  if (index < 0)
    return refuse_param(parser, name, start);
  if (parser->without_files && gc_param_is_file(&parser->step->filter->params[index]))
    return FAIL(
        parser, start,
        _("%s= is not allowed here, since the image must stand alone. Paste what the file holds."),
        name);
  if (parser->given >> index & 1)
    return FAIL(parser, start, _("%s is given twice"), name);
  parser->given |= (guint64)1 << index;
  parser->at++;
  g_autofree char *value = read_value(parser);
  if (!value)
    return FALSE;
  if (!gc_step_set_text(parser->step, index, value, &cause))
    return FAIL(parser, start, "%s: %s", parser->step->filter->name, cause->message);
  return TRUE;
}

static gboolean parse(Parser *parser) {
  const char *invalid = NULL;

  if (strnlen(parser->text, GC_TEXT_MAX_BYTES + 1) > GC_TEXT_MAX_BYTES)
    return gc_fail(parser->error, GC_ERROR_INPUT, _("The recipe is larger than 8 MB"));
  if (!g_utf8_validate(parser->text, -1, &invalid))
    return FAIL(parser, invalid, _("the recipe is not valid UTF-8"));
  for (skip_space(parser); *parser->at; skip_space(parser)) {
    const char *start = parser->at;
    g_autofree char *word = read_word(parser);

    if (!(*parser->at == '=' ? set_param(parser, word, start) : start_step(parser, word, start)))
      return FALSE;
  }
  if (!parser->step)
    return gc_fail(parser->error, GC_ERROR_INPUT,
                   _("The recipe is empty. It needs a filter, such as \"desaturate\"."));
  return finish_step(parser);
}

static GcRecipe *parse_text(const char *text, gboolean without_files, GError **error) {
  g_autoptr(GcRecipe) recipe = gc_recipe_new();
  Parser parser = {
      .text = text, .at = text, .recipe = recipe, .without_files = without_files, .error = error};

  return parse(&parser) ? g_steal_pointer(&recipe) : NULL;
}

GcRecipe *gc_recipe_parse(const char *text, GError **error) {
  return parse_text(text, FALSE, error);
}

GcRecipe *gc_recipe_parse_without_files(const char *text, GError **error) {
  return parse_text(text, TRUE, error);
}

static void append_value(GString *text, const char *value) {
  gboolean plain = TRUE;

  for (const char *p = value; *p; p++)
    plain = plain && (g_ascii_isalnum(*p) || strchr("+-._/", *p));
  if (plain) {
    g_string_append(text, value);
    return;
  }
  g_auto(GStrv) parts = g_strsplit(value, "'", -1);
  g_autofree char *joined = g_strjoinv("'\"'\"'", parts);
  g_string_append_printf(text, "'%s'", joined);
}

char *gc_recipe_to_text(const GcRecipe *recipe, GcRecipeStyle style) {
  GString *text = g_string_new(NULL);

  for (guint i = 0; i < recipe->len; i++) {
    const GcStep *step = recipe->pdata[i];

    g_string_append_printf(text, "%s%s", i ? "\n" : "", step->filter->name);
    for (int p = 0; p < step->filter->n_params; p++) {
      const GcParam *param = &step->filter->params[p];
      g_autofree char *value = gc_step_get_text(step, p);

      if (!step->values[p].set ||
          (style == GC_RECIPE_BRIEF && !g_strcmp0(value, param->default_text)))
        continue;
      g_string_append_printf(text, " %s=", param->name);
      append_value(text, value);
    }
  }
  return g_string_free(text, FALSE);
}

gboolean gc_recipe_check_in_gimp(const GcRecipe *recipe, GError **error) {
  for (guint i = 0; i < recipe->len; i++) {
    const GcFilter *filter = ((const GcStep *)recipe->pdata[i])->filter;

    if (filter->needs)
      return gc_fail(error, GC_ERROR_INPUT, _("%s is for batches. Inside GIMP, use %s."),
                     filter->name, _(filter->gimp_command));
  }
  return TRUE;
}

GcRecipe *gc_recipe_geometry(const GcRecipe *recipe) {
  GcRecipe *geometry = gc_recipe_new();

  for (guint i = 0; recipe && i < recipe->len; i++)
    if (((const GcStep *)recipe->pdata[i])->filter->needs)
      g_ptr_array_add(geometry, gc_step_copy(recipe->pdata[i]));
  return geometry;
}
