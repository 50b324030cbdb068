/* Gradients are positive where the image brightens to the right or downwards. The weights are whole
 * numbers, which the automatic divisor normalises. */
#include "engine/kernel-text/named.h"
#include "engine/kernel-text/forms.h"

#include <glib/gi18n-lib.h>
#include <string.h>

const GcNamedKernel gc_named_kernels[] = {
    {"identity", N_("Identity"), "0 0 0; 0 1 0; 0 0 0"},
    {"box", N_("Box blur 3x3"), "1 1 1; 1 1 1; 1 1 1"},
    {"box5", N_("Box blur 5x5"), "1 1 1 1 1; 1 1 1 1 1; 1 1 1 1 1; 1 1 1 1 1; 1 1 1 1 1"},
    {"gaussian", N_("Gaussian blur 3x3"), "1 2 1; 2 4 2; 1 2 1"},
    {"gaussian5", N_("Gaussian blur 5x5"),
     "1 4 6 4 1; 4 16 24 16 4; 6 24 36 24 6; 4 16 24 16 4; 1 4 6 4 1"},
    {"sharpen", N_("Sharpen"), "0 -1 0; -1 5 -1; 0 -1 0"},
    {"unsharp", N_("Unsharp mask 5x5"),
     "-1 -4 -6 -4 -1; -4 -16 -24 -16 -4; -6 -24 476 -24 -6; -4 -16 -24 -16 -4; -1 -4 -6 -4 -1"},
    {"emboss", N_("Emboss"), "-2 -1 0; -1 1 1; 0 1 2"},
    {"edge", N_("Edges"), "-1 -1 -1; -1 8 -1; -1 -1 -1"},
    {"sobel-x", N_("Sobel, left to right"), "-1 0 1; -2 0 2; -1 0 1"},
    {"sobel-y", N_("Sobel, top to bottom"), "-1 -2 -1; 0 0 0; 1 2 1"},
    {"prewitt-x", N_("Prewitt, left to right"), "-1 0 1; -1 0 1; -1 0 1"},
    {"prewitt-y", N_("Prewitt, top to bottom"), "-1 -1 -1; 0 0 0; 1 1 1"},
    {"scharr-x", N_("Scharr, left to right"), "-3 0 3; -10 0 10; -3 0 3"},
    {"scharr-y", N_("Scharr, top to bottom"), "-3 -10 -3; 0 0 0; 3 10 3"},
    {"laplacian", N_("Laplacian, 4 neighbours"), "0 1 0; 1 -4 1; 0 1 0"},
    {"laplacian8", N_("Laplacian, 8 neighbours"), "1 1 1; 1 -8 1; 1 1 1"},
    {"log", N_("Laplacian of Gaussian 5x5"),
     "0 0 1 0 0; 0 1 2 1 0; 1 2 -16 2 1; 0 1 2 1 0; 0 0 1 0 0"},
    {NULL, NULL, NULL},
};

/* Other names that work, but that a menu need not show. */
static const struct {
  const char *alias, *name;
} aliases[] = {
    {"sobel", "sobel-x"}, {"prewitt", "prewitt-x"},  {"scharr", "scharr-x"},
    {"box3", "box"},      {"gaussian3", "gaussian"}, {"laplacian4", "laplacian"},
};

const char *gc_kernel_read_name(GcScan *scan, size_t length) {
  g_autofree char *name = g_strdelimit(g_ascii_strdown(scan->at, (gssize)length), "_ ", '-');
  const char *wanted = name, *names[G_N_ELEMENTS(gc_named_kernels)] = {NULL};

  for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
    if (strcmp(name, aliases[i].alias) == 0)
      wanted = aliases[i].name;
  for (size_t i = 0; gc_named_kernels[i].name; i++) {
    names[i] = gc_named_kernels[i].name;
    if (strcmp(wanted, names[i]) == 0) {
      scan->at += length;
      return gc_named_kernels[i].text;
    }
  }

  const char *nearest = gc_text_nearest(name, names);
  g_autofree char *list = g_strjoinv(", ", (char **)names);

  gc_scan_fail(scan, scan->at,
               nearest ? _("no kernel is named '%.*s'; did you mean '%s'?")
                       : _("no kernel is named '%.*s'; the choices are: %s"),
               (int)MIN(length, 40), scan->at, nearest ? nearest : list);
  return NULL;
}
