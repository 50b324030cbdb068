/* libgimp 2.10 and 3 under one set of names, which are GIMP 3's where it has one. The folders
 * common/ and ui/ are compiled once for each, and gimp2/ and gimp3/ supply what differs. */
#pragma once

#include <libgimp/gimp.h>

#define GC_GIMP3 (GIMP_MAJOR_VERSION >= 3)

/* An image, layer, mask or channel, as libgimp's functions take it. Nobody owns one. */
#if GC_GIMP3
typedef gpointer GcObject;
#define GC_NO_OBJECT NULL
#else
typedef gint32 GcObject;
#define GC_NO_OBJECT (-1)
#define GIMP_PRECISION_U8_NON_LINEAR GIMP_PRECISION_U8_GAMMA
#define GIMP_PRECISION_U16_NON_LINEAR GIMP_PRECISION_U16_GAMMA
#define GIMP_PRECISION_FLOAT_NON_LINEAR GIMP_PRECISION_FLOAT_GAMMA
#define GIMP_CHANNEL_RED GIMP_RED_CHANNEL
#define GIMP_CHANNEL_GREEN GIMP_GREEN_CHANNEL
#define GIMP_CHANNEL_BLUE GIMP_BLUE_CHANNEL
#define GIMP_CHANNEL_GRAY GIMP_GRAY_CHANNEL
#define GIMP_CHANNEL_ALPHA GIMP_ALPHA_CHANNEL
#define gimp_drawable_get_bpp gimp_drawable_bpp
#define gimp_drawable_get_height gimp_drawable_height
#define gimp_drawable_get_offsets gimp_drawable_offsets
#define gimp_drawable_get_width gimp_drawable_width
#define gimp_image_get_base_type gimp_image_base_type
#define gimp_image_get_height gimp_image_height
#define gimp_image_get_width gimp_image_width
#endif

/* These return arrays of GcObject. Layers come top first. */
GArray *gc_get_images(void);
GArray *gc_image_get_layers(GcObject image);
GArray *gc_image_get_channels(GcObject image);
GArray *gc_image_get_selected_layers(GcObject image);
GArray *gc_item_get_children(GcObject group);

GStrv gc_image_list_parasites(GcObject image);

void gc_image_set_selected_layers(GcObject image, const GArray *layers);

GcObject gc_group_layer_new(GcObject image);

/* Whether a visible live filter lies on @drawable. GIMP 2.10 has none. */
gboolean gc_has_live_filters(GcObject drawable);

/* Merges the visible ones into the pixels. */
void gc_merge_live_filters(GcObject drawable);

/* Chooses who shows the errors of later PDB calls. Returns the previous handler. */
GimpPDBErrorHandler gc_set_pdb_error_handler(GimpPDBErrorHandler handler);

/* The outcome of the last PDB call. */
GimpPDBStatusType gc_get_pdb_status(void);
const char *gc_get_pdb_error(void);

/* Text that GIMP holds for as long as it runs. NULL if it holds none under @key. */
char *gc_get_gimp_text(const char *key);
void gc_set_gimp_text(const char *key, const char *text);
