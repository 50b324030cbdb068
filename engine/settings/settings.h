/* Which back end to use, and how much memory. The environment wins over the stored settings. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum { GC_BACKEND_AUTO, GC_BACKEND_CUDA, GC_BACKEND_CPU } GcBackendChoice;
typedef enum { GC_MEMORY_AUTO, GC_MEMORY_UNIFIED, GC_MEMORY_EXPLICIT } GcMemoryMode;

/* The names of those values, each list ending in NULL. */
extern const char *const gc_backend_names[];
extern const char *const gc_memory_names[];

#define GC_ENV_BACKEND "GIMP_CUDA_BACKEND"
#define GC_ENV_MEMORY "GIMP_CUDA_MEMORY"
#define GC_ENV_BUDGET "GIMP_CUDA_MEMORY_MB"

/* In the plug-in's folder of the GIMP profile. */
#define GC_SETTINGS_FILE "settings.ini"

#define GC_MAX_BUDGET_MB (1 << 24)

typedef struct {
  GcBackendChoice backend;
  GcMemoryMode memory;
  int budget_mb; /* 0: chosen from the memory that is free */
} GcSettings;

/* A missing key file gives the defaults. */
gboolean gc_settings_load(GcSettings *settings, const char *path, GError **error);

/* Writes atomically, making the folder if need be. Unknown keys are kept. */
gboolean gc_settings_save(const GcSettings *settings, const char *path, GError **error);

/* Overrides @settings with the variables that are set. A bad value is an error. */
gboolean gc_settings_read_environment(GcSettings *settings, GError **error);

/* The settings in force: those stored at @path, overridden by the environment. */
gboolean gc_settings_resolve(GcSettings *settings, const char *path, GError **error);

G_END_DECLS
