/* A filter is a description. PDB arguments, recipes, range checks, dialogs, the reference page, the
 * tests and the benchmark all walk these tables. */
#pragma once

#include "engine/base/histogram.h"
#include "engine/base/kernel.h"
#include "engine/base/view.h"

G_BEGIN_DECLS

typedef enum {
  GC_PARAM_INT,
  GC_PARAM_NUMBER,
  GC_PARAM_BOOL,
  GC_PARAM_CHOICE,   /* the number is an index into the choices */
  GC_PARAM_CHANNELS, /* letters of "rgb"; the number has bit 0 for red */
  GC_PARAM_KERNEL,   /* a kernel's text or name */
  GC_PARAM_FILE,     /* the path of a kernel file */
  GC_PARAM_MATRIX,   /* 3 rows of 3 or 4 numbers, written as a kernel is */
  GC_PARAM_POINTS,   /* rows of x and y, likewise */
  GC_PARAM_PLACES,   /* rows of x and y in pixels, likewise */
  GC_PARAM_BOX,      /* one row of x, y, width and height, likewise */
  GC_PARAM_TABLE,    /* the path of a file, loaded by `reader` */
} GcParamType;

typedef struct {
  const char *what; /* "the path of a ...", marked with N_() */
  GcAsset *(*load)(const char *path, GError **error);
  /* Whether load() could have made @asset, which is not trusted. */
  gboolean (*accepts)(const GcAsset *asset);
  gboolean is_second_picture; /* its path may hold a field: see job/second-pictures.h */
  gboolean takes_text;        /* in the place of a path */
} GcReader;

typedef struct {
  const char *name, *label;
} GcChoice;

/* What a number means, for a front end that has a control for that. */
typedef enum {
  GC_UNIT_NONE,
  GC_UNIT_PIXELS,
  GC_UNIT_DEGREES, /* clockwise */
  GC_UNIT_OF_WIDTH,
  GC_UNIT_OF_HEIGHT,
  GC_UNIT_RATIO, /* which may be written as 3:2 */
  GC_UNIT_SEED,  /* any other number gives another result that is as good */
} GcUnit;

/* Labels and help are marked with N_(). */
typedef struct {
  const char *name, *label, *help;
  GcParamType type;
  const char *default_text; /* the default, as in a recipe; NULL if the value may be left unset */
  double min, max;          /* the legal range */
  double slider_min, slider_max;
  int digits;                 /* decimals worth showing */
  double suggestion;          /* where a slider starts when an unset number is switched on */
  const char *suggested_text; /* likewise, for a text that must not stay unset */
  GcUnit unit;
  const GcChoice *choices; /* the last one's name is NULL */
  const GcReader *reader;
  gboolean required; /* of a file: the step cannot do without it */
  /* When the parameter has an effect: "kind=zoom|spin", "blades!=0", or "kernel= file=" for while
   * both are unset. */
  const char *only_if;
} GcParam;

/* Every other type of value is text, which stands for an asset. */
static inline gboolean gc_param_is_number(const GcParam *param) {
  return param->type == GC_PARAM_INT || param->type == GC_PARAM_NUMBER ||
         param->type == GC_PARAM_BOOL || param->type == GC_PARAM_CHOICE ||
         param->type == GC_PARAM_CHANNELS;
}

/* The GEGL property's name. A node reserves "operation" for choosing its operation. */
static inline const char *gc_param_property(const GcParam *param) {
  return g_str_equal(param->name, "operation") ? "operator" : param->name;
}

static inline gboolean gc_param_is_file(const GcParam *param) {
  return param->type == GC_PARAM_FILE || param->type == GC_PARAM_TABLE;
}

static inline gboolean gc_param_is_second_picture(const GcParam *param) {
  return param->reader && param->reader->is_second_picture;
}

typedef enum { GC_ARGUMENT_INT, GC_ARGUMENT_FLOAT, GC_ARGUMENT_STRING } GcArgument;

/* How a procedure takes the parameter. A number that may be left automatic travels as text, since
 * every number is a legal value. */
static inline GcArgument gc_param_argument(const GcParam *param) {
  if (param->type == GC_PARAM_BOOL || (param->type == GC_PARAM_INT && param->default_text))
    return GC_ARGUMENT_INT;
  return param->type == GC_PARAM_NUMBER && param->default_text ? GC_ARGUMENT_FLOAT
                                                               : GC_ARGUMENT_STRING;
}

typedef struct GcStep GcStep;
typedef struct GcStage GcStage;
typedef struct GcRun GcRun;
typedef struct GcMapper GcMapper;

/* Writes @rect of @out. @in holds what the stage needs for it: see run.h for the rules. */
typedef void (*GcApply)(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                        GcRect rect);
/* Adds @rect to the stage's counters. @mask is NULL if every pixel is wholly selected. A stage with
 * an overview is called once, and fills the counters with what it has found there. */
typedef void (*GcMeasure)(GcRun *run, const GcStage *stage, const GcView *in, const GcView *mask,
                          GcRect rect, uint64_t *counters);

#define GC_MENU "<Image>/Filters/CUDA"

/* The submenus of GC_MENU, the everyday ones first. GIMP sorts them by their labels, and GIMP 3
 * puts one last if all its entries are operations. So the labels are chosen to sort in this order,
 * and each submenu has an entry of the plug-in. */
typedef enum {
  GC_CATEGORY_BASICS,
  GC_CATEGORY_BLUR,
  GC_CATEGORY_COLORS,
  GC_CATEGORY_RECIPES,
  GC_CATEGORY_TECHNICAL,
  GC_N_CATEGORIES
} GcCategory;

/* Marked with N_(). */
extern const char *const gc_category_labels[GC_N_CATEGORIES];

typedef struct {
  const char *name;  /* in recipes, and after "plug-in-cuda-" */
  const char *label; /* the menu entry, with its mnemonic and its ellipsis */
  GcCategory category;
  gboolean repeats_gimp;   /* one of GIMP's own tools does the same, so it has no menu entry */
  gboolean has_own_window; /* another procedure's window is its menu entry */
  gboolean needs_editor;   /* GIMP's dialog for an operation will not do, so the menu opens ours */
  const char *blurb;       /* one line */
  const char *help;        /* a paragraph for the reference page, in English */
  const char *example;     /* a recipe that shows the filter off, for pictures and benchmarks */
  const GcParam *params;
  int n_params;
  int n_positional; /* how many parameters its procedure takes; fixed once released */

  /* Checks what no single parameter can. May be NULL. */
  gboolean (*check)(const GcStep *step, GError **error);
  /* For a filter that may work in linear light without a "space" that says so. */
  gboolean (*works_in_linear)(const GcStep *step);
  /* Fills in a stage from its step and its input's format: see stage.h. */
  void (*prepare)(GcStage *stage);
  /* For a filter that depends on the whole image: turns what was measured into state. The engine
   * reuses counters while their number and the stage's space stay the same. */
  void (*conclude)(GcStage *stage, const guint64 *counters);
  /* Whether most of what was counted lay at the ends of 0..1, or beyond. The engine then looks at
   * the picture's own range: see render/range.h. */
  gboolean (*saturates)(const GcStage *stage, const guint64 *counters);
  /* Whether the step makes pixels transparent, so that a result without alpha gains it. */
  gboolean (*adds_alpha)(const GcStep *step);
  gboolean needs_model;  /* one that is not shipped: see networks/published.h */
  gboolean needs_reader; /* it must have one of several tables */
  gboolean sets_tones;   /* it chooses what is black and what is white */
  gboolean keeps_range;  /* the result is scaled back to the picture's range */
  /* For a filter that moves pixels or changes the size: the input rectangle that @rect of the
   * output needs. Moving @rect may change its sides by a pixel at most. NULL stands for @rect with
   * the stage's margins. */
  GcRect (*needs)(const GcStage *stage, GcRect rect);
  gboolean picks_pixels;    /* with `needs`: it copies pixels, unless its "method" averages them */
  gboolean makes_image;     /* with `needs`: it has a procedure, which returns a new image */
  gboolean has_network;     /* so the back ends agree only to float16's precision */
  const char *gimp_command; /* with `needs`: what to use inside GIMP, marked with N_() */

  /* The entry points, for both back ends. cuda/filters/NAME.cu may override them. */
  GcApply apply;
  GcMeasure measure;
  const GcMapper *point; /* for a point step: see parts/points.h */
} GcFilter;

/* Returns -1 if there is no such parameter. */
int gc_filter_find_param(const GcFilter *filter, const char *name);

/* The example of a filter that needs a file names one that does not exist, or needs a model. */
gboolean gc_filter_needs_file(const GcFilter *filter);

static inline gboolean gc_filter_has_menu_entry(const GcFilter *filter) {
  return !filter->repeats_gimp && !filter->has_own_window;
}

/* A GEGL operation must keep the size and open no file. */
gboolean gc_filter_has_operation(const GcFilter *filter);

/* Whether the filter's entry in GIMP 3's menu is its GEGL operation. */
gboolean gc_filter_has_operation_in_menu(const GcFilter *filter);

G_END_DECLS
