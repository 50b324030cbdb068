/* The PDB procedures, as tables that each GIMP's dispatch.c walks. */
#pragma once

#include "engine/engine.h"
#include "plugin/common/libgimp.h"

#define GC_PROCEDURE_PREFIX "plug-in-cuda-"
#define GC_MAX_RESULTS 4

typedef struct GcProcedure GcProcedure;
typedef struct GcWindows GcWindows;

typedef enum {
  GC_FIELD_BOOL,
  GC_FIELD_INT,
  GC_FIELD_FLOAT,
  GC_FIELD_STRING,
  GC_FIELD_FLOATS,
  GC_FIELD_IMAGE /* only a result */
} GcFieldType;

/* An argument or a result. */
typedef struct {
  GcFieldType type;
  const char *name, *help;
  double number;                       /* the default, where arguments go by name */
  const char *text;                    /* the same for a string; NULL stands for "" */
  const char *count_name, *count_help; /* of the length that GIMP 2.10 puts before an array */
} GcField;

/* A field's value. A result's value is never freed. */
typedef struct {
  double number;
  const char *text; /* never NULL in a string argument */
  double *floats;
  int count;
  GcObject image;
} GcFieldValue;

typedef struct {
  const GcObject *items;
  int count;
} GcDrawables;

typedef struct {
  const GcProcedure *procedure;
  GimpRunMode mode;
  GcDrawables drawables;    /* at least one, if the procedure takes any */
  const GcFieldValue *args; /* in a non-interactive call */
  int n_args;
  GcFieldValue *results;
  const GcWindows *windows; /* in an interactive call */
} GcCall;

typedef enum { GC_ON_NOTHING, GC_ON_ONE_DRAWABLE, GC_ON_DRAWABLES } GcTarget;

struct GcProcedure {
  const char *name;    /* after the prefix; also the name of its icon */
  const char *label;   /* marked with N_(), as the menu shows it; NULL for no menu entry */
  GcCategory category; /* the submenu of that entry */
  const char *blurb, *help;
  gboolean has_dialog;
  GcTarget target;     /* all take run-mode, and those with a target an image and its drawables */
  const GcField *args; /* after those */
  int n_args;
  int n_named_args; /* so many more follow, for a GIMP whose scripts can leave them out */
  const GcField *results;
  int n_results;
  const GcFilter *filter; /* for a filter's own procedure */

  /* GC_ERROR_INPUT is a calling error, GC_ERROR_CANCELLED a cancel, any other an execution
   * error. */
  gboolean (*run)(const GcCall *call, GError **error);
};

/* A procedure for each filter, then those that run recipes. Ends with a NULL name. */
const GcProcedure *gc_filter_procedures(void);

extern const GcProcedure gc_histogram_procedure;
extern const GcProcedure gc_histogram_export_procedure;
extern const GcProcedure gc_info_procedure;
extern const GcProcedure gc_select_object_procedure;

static inline gboolean gc_has_menu_entry(const GcProcedure *procedure) {
  return procedure->label && (!procedure->filter || gc_filter_has_menu_entry(procedure->filter));
}
