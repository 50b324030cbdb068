/* "The floor" of the benchmark: a plug-in that moves every tile of a drawable and does nothing
 * else, by the fastest calls that libgimp documents, and with our own way of waiting and our
 * settings for malloc. */
#define GIMP_DISABLE_DEPRECATION_WARNINGS
#define GLIB_DISABLE_DEPRECATION_WARNINGS

#include "plugin/gimp2/pipe.h"

#include <libgimp/gimp.h>
#include <malloc.h>
#include <string.h>

static void move_tile(GimpDrawable *drawable, int row, int column, gboolean write) {
  GimpTile *tile = gimp_drawable_get_tile(drawable, FALSE, row, column);

  gimp_tile_ref(tile);
  if (write) {
    GimpTile *shadow = gimp_drawable_get_tile(drawable, TRUE, row, column);

    gimp_tile_ref_zero(shadow);
    memcpy(shadow->data, tile->data, (size_t)tile->ewidth * tile->eheight * tile->bpp);
    gimp_tile_unref(shadow, TRUE);
  }
  gimp_tile_unref(tile, FALSE);
}

static void run(G_GNUC_UNUSED const char *name, G_GNUC_UNUSED int n_args, const GimpParam *args,
                int *n_results, GimpParam **results) {
  static GimpParam status = {GIMP_PDB_STATUS, {.d_status = GIMP_PDB_SUCCESS}};
  gint32 id = args[2].data.d_drawable;
  gboolean write = args[3].data.d_int32;

  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  gimp_plugin_enable_precision();
  GimpDrawable *drawable = gimp_drawable_get(id);
  for (int row = 0; row < (int)drawable->ntile_rows; row++) {
    gboolean burst = gc_pipe_begin_burst();

    for (int column = 0; column < (int)drawable->ntile_cols; column++)
      move_tile(drawable, row, column, write);
    gc_pipe_end_burst(burst);
  }
  if (write) {
    gimp_drawable_merge_shadow(id, TRUE);
    gimp_drawable_update(id, 0, 0, (int)drawable->width, (int)drawable->height);
  }
  gimp_drawable_detach(drawable);
  *n_results = 1;
  *results = &status;
}

static void query(void) {
  static const GimpParamDef args[] = {{GIMP_PDB_INT32, "run-mode", "Ignored"},
                                      {GIMP_PDB_IMAGE, "image", "Ignored"},
                                      {GIMP_PDB_DRAWABLE, "drawable", "The drawable"},
                                      {GIMP_PDB_INT32, "write", "Whether to write the tiles back"}};

  gimp_install_procedure("test-floor", "", "", "", "", "", NULL, NULL, GIMP_PLUGIN,
                         G_N_ELEMENTS(args), 0, args, NULL);
}

const GimpPlugInInfo PLUG_IN_INFO = {NULL, NULL, query, run};

MAIN()
