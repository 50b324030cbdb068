#include "batch/metadata/rules.h"

#include "batch/metadata/embedded.h"
#include "batch/metadata/exif.h"
#include "batch/metadata/iptc.h"
#include "batch/metadata/photoshop.h"
#include "batch/metadata/strip-gps.h"
#include "batch/metadata/xmp-edit.h"
#include "batch/picture/stated-colours.h"

#include <glib/gi18n-lib.h>
#include <tiffio.h>

/* As many bytes as a picture of 32 x 32 has. */
enum { SMALLEST_PICTURE = 1024 };

void gc_metadata_read(GcPage *page) {
  g_autoptr(GcIfd) exif = gc_ifd_parse(gc_page_data(page, GC_BLOCK_EXIF));
  const GcTag *note = gc_exif_maker_note(exif);
  const GcResolution stated = gc_ifd_resolution(exif);

  page->turned_by_tags = !page->orientation;
  if (!page->orientation)
    page->orientation = (int)MIN(gc_ifd_number(exif, TIFFTAG_ORIENTATION, 0), G_MAXINT);
  if (!page->orientation)
    page->orientation = gc_xmp_orientation(gc_page_data(page, GC_BLOCK_XMP));
  if (page->orientation < GC_UPRIGHT || page->orientation > GC_LAST_ORIENTATION)
    page->orientation = GC_UPRIGHT;
  if (!gc_resolution_is_set(&page->resolution) && gc_resolution_is_set(&stated))
    page->resolution = stated;
  if (note && !page->maker_note_at)
    page->maker_note_at = note->offset;
  if (gc_exif_says_adobe_rgb(exif))
    gc_page_add(page, GC_BLOCK_HINT, NULL, g_bytes_new(NULL, 0))->id = GC_ID_ADOBE_RGB_MARK;
}

static void follow_geometry(GcPage *page, const GcGeometry *geometry) {
  const GcResolution old = page->resolution;
  GcResolution *resolution = &page->resolution;

  page->width = geometry->result[0];
  page->height = geometry->result[1];
  page->orientation = GC_UPRIGHT;
  if (gc_geometry_transposes(geometry))
    *resolution = (GcResolution){.x = old.y, .y = old.x, .unit = old.unit};
  if (page->calibrated && gc_geometry_scales(geometry) && gc_resolution_is_set(resolution)) {
    resolution->x = gc_rational_scaled(resolution->x, gc_geometry_scale(geometry, 0));
    resolution->y = gc_rational_scaled(resolution->y, gc_geometry_scale(geometry, 1));
  }
  if (memcmp(&old, resolution, sizeof old) != 0)
    gc_page_remove(page, GC_BLOCK_RESOLUTION);
}

/* JPEG cuts long data into segments of one marker, and attachments point to each other. */
static gboolean belong_together(const GcBlock *a, const GcBlock *b) {
  return a->kind == b->kind && (a->kind == GC_BLOCK_ATTACHMENT || a->id == b->id);
}

typedef struct {
  gboolean picture, gps;
  gsize opaque_bytes;
} Contents;

static Contents examine_group(const GcPage *page, const GcBlock *first) {
  Contents contents = {0};

  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    if (!belong_together(first, block))
      continue;
    contents.picture |= gc_holds_picture(block->data);
    contents.gps |= block->kind == GC_BLOCK_ATTACHMENT && gc_attachment_may_hold_gps(block->data);
    contents.opaque_bytes += gc_count_opaque_bytes(block->data);
  }
  return contents;
}

static gboolean keeps_unknown(const GcPage *page, const GcBlock *block, const GcEdit *edit) {
  const Contents contents = examine_group(page, block);

  if (edit->strip_gps) {
    if (contents.picture || !edit->strip)
      gc_note(edit->notes, contents.picture ? GC_NOTE_LOSS : GC_NOTE_CHANGE,
              _("left out its %s, which may hold a GPS position"), gc_block_name(block));
    return FALSE;
  }
  if (!edit->new_pixels || (!contents.picture && contents.opaque_bytes < SMALLEST_PICTURE))
    return TRUE;
  if (edit->keeps_attachments && block->stored)
    gc_note(edit->notes, GC_NOTE_CHANGE, _("kept its %s unfiltered"), gc_block_name(block));
  else
    gc_note(edit->notes, GC_NOTE_LOSS, _("left out its %s, which may show the old picture"),
            gc_block_name(block));
  return edit->keeps_attachments && block->stored;
}

/* An attachment without stored bytes stays only if the pixels are copied. */
static gboolean keeps_attachments(const GcPage *page, const GcBlock *block, const GcEdit *edit) {
  const char *name = gc_block_name(block);

  if (!block->stored && !edit->new_pixels)
    return TRUE;
  if (edit->strip_gps && examine_group(page, block).gps) {
    gc_note(edit->notes, GC_NOTE_LOSS, _("left out its %s, which may hold a GPS position"), name);
  } else if (!edit->keeps_attachments) {
    gc_note(edit->notes, GC_NOTE_LOSS, _("left out its %s, which may show the old picture"), name);
  } else if (edit->strip || !block->stored) {
    gc_note(edit->notes, GC_NOTE_LOSS, _("lost its %s"), name);
  } else if (edit->geometry->orientation != GC_UPRIGHT || gc_geometry_crops(edit->geometry)) {
    gc_edit_note_stale(edit, name);
  } else {
    if (edit->new_pixels)
      gc_note(edit->notes, GC_NOTE_CHANGE, _("kept its %s unfiltered"), name);
    return TRUE;
  }
  return FALSE;
}

/* Each group is judged once, at its first block. */
static void filter_groups(GcPage *page, GcEdit *edit) {
  g_autoptr(GcPage) before = gc_page_copy(page);
  g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);

  for (guint i = 0; i < page->blocks->len;) {
    const GcBlock *block = page->blocks->pdata[i];
    const gboolean attached = block->kind == GC_BLOCK_ATTACHMENT;
    gpointer key = GSIZE_TO_POINTER(attached ? G_MAXSIZE : block->id),
             keeps = GINT_TO_POINTER(TRUE);

    if ((attached || block->kind == GC_BLOCK_UNKNOWN) &&
        !g_hash_table_lookup_extended(verdicts, key, NULL, &keeps)) {
      keeps = GINT_TO_POINTER((attached ? keeps_attachments : keeps_unknown)(before, block, edit));
      g_hash_table_insert(verdicts, key, keeps);
    }
    if (keeps) {
      i++;
      continue;
    }
    edit->drops_pictures |= attached;
    edit->drops_video |= block->id == GC_TRAILER_ID;
    g_ptr_array_remove_index(page->blocks, i);
  }
  edit->drops_pictures |= edit->drops_video && !gc_page_block(page, GC_BLOCK_ATTACHMENT);
}

static gboolean is_stripped(GcBlockKind kind) {
  return kind == GC_BLOCK_EXIF || kind == GC_BLOCK_XMP || kind == GC_BLOCK_IPTC ||
         kind == GC_BLOCK_COMMENT || kind == GC_BLOCK_PHOTOSHOP || kind == GC_BLOCK_METADATA;
}

/* The block's data for the result, or NULL to leave it out. Damaged data stay, unless they
 * could hold the old picture, a GPS position or outdated geometry. */
static GBytes *edit_data(const GcBlock *block, const GcPage *page, const GcEdit *edit) {
  GBytes *edited = block->kind == GC_BLOCK_EXIF
                       ? gc_exif_edit(block->data, page->maker_note_at, edit)
                   : block->kind == GC_BLOCK_XMP       ? gc_xmp_edit(block->data, edit)
                   : block->kind == GC_BLOCK_IPTC      ? gc_iptc_edit(block->data, edit)
                   : block->kind == GC_BLOCK_PHOTOSHOP ? gc_photoshop_edit(block->data, edit)
                                                       : g_bytes_ref(block->data);

  if (edited)
    return edited;
  if (!edit->strip_gps && !gc_geometry_moves(edit->geometry) && !gc_holds_picture(block->data))
    return g_bytes_ref(block->data);
  gc_note(edit->notes, GC_NOTE_LOSS, _("left out its %s, which is damaged"), gc_block_name(block));
  return NULL;
}

static gboolean follow_block(GcBlock *block, const GcPage *page, const GcEdit *edit) {
  if ((edit->strip && is_stripped(block->kind)) || (block->of_depth && edit->depth) ||
      (block->of_bands && edit->new_bands) || (edit->strip_gps && gc_block_holds_gps(block)))
    return FALSE;
  if ((block->of_geometry && gc_geometry_moves(edit->geometry)) ||
      (block->of_pixels && edit->new_pixels)) {
    if (block->kind != GC_BLOCK_HINT)
      gc_edit_note_stale(edit, gc_block_name(block));
    return FALSE;
  }
  if ((block->kind == GC_BLOCK_METADATA || block->kind == GC_BLOCK_COMMENT) && edit->new_pixels &&
      gc_holds_picture(block->data)) {
    gc_note(edit->notes, GC_NOTE_LOSS, _("left out its %s, which may show the old picture"),
            gc_block_name(block));
    return FALSE;
  }

  GBytes *data = edit_data(block, page, edit);

  if (data)
    gc_block_replace(block, data);
  return data != NULL;
}

void gc_metadata_follow(GcPage *page, GcEdit edit) {
  /* Without the EXIF, the camera's mark of Adobe RGB would be lost. */
  if (edit.strip && gc_page_find(page, GC_ID_ADOBE_RGB_MARK))
    gc_page_state_by_profile(page);
  if (edit.new_pixels)
    follow_geometry(page, edit.geometry);
  filter_groups(page, &edit);
  for (guint i = 0; i < page->blocks->len;)
    if (follow_block(page->blocks->pdata[i], page, &edit))
      i++;
    else
      g_ptr_array_remove_index(page->blocks, i);
  if (!gc_page_block(page, GC_BLOCK_EXIF) && page->orientation != GC_UPRIGHT &&
      page->turned_by_tags)
    gc_page_add(page, GC_BLOCK_EXIF, NULL, gc_exif_new_turned(page->orientation));

  g_autoptr(GcIfd) exif = gc_ifd_parse(gc_page_data(page, GC_BLOCK_EXIF));

  if (!gc_exif_maker_note(exif))
    page->maker_note_at = 0;
}
