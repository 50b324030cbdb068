/* BMP, TGA and other simple formats, through GraphicsMagick, which notices a file that is cut
 * short. It is told which coder to use, and never goes by the file's name or content itself. */
#include "batch/codecs/codec.h"

#include <glib/gi18n-lib.h>
#include <magick/api.h>

enum { PALETTE = 256 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImageInfo, DestroyImageInfo)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, DestroyImageList)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExceptionInfo, DestroyExceptionInfo)

/* A format without a signature can start with another's, so its name decides first, as in GIMP. */
static const struct {
  const char *extension, *coder, *signature;
  gboolean needs_name;
} kinds[] = {{"tga", "TGA", "", TRUE},          {"pix", "PIX", "", TRUE},
             {"pcx", "PCX", "\x0a", TRUE},      {"bmp", "BMP", "BM", FALSE},
             {"sgi", "SGI", "\x01\xda", FALSE}, {"ras", "SUN", "\x59\xa6\x6a\x95", FALSE},
             {"xpm", "XPM", "/* XPM", FALSE},   {"xbm", "XBM", "#define", FALSE}};

static const GcFileFormat *find_format(const GcDocument *document) {
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
    const GcFileFormat *format = gc_file_format_find(kinds[i].extension);

    if (gc_bytes_start_with(document->bytes, kinds[i].signature, strlen(kinds[i].signature)) &&
        (!kinds[i].needs_name || document->named == format))
      return format;
  }
  return NULL;
}

static gboolean recognise(const GcDocument *document) {
  return find_format(document) != NULL;
}

static ImageInfo *start_coder(const GcFileFormat *format) {
  static gboolean started;

  if (!started) {
    InitializeMagickEx(NULL, MAGICK_OPT_NO_SIGNAL_HANDER, NULL);
    SetMagickResourceLimit(ThreadsResource, 1);
    SetMagickResourceLimit(DiskResource, 0);
    started = TRUE;
  }

  ImageInfo *info = CloneImageInfo(NULL);

  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    if (gc_file_format_find(kinds[i].extension) == format) {
      g_strlcpy(info->magick, kinds[i].coder, sizeof info->magick);
      g_snprintf(info->filename, sizeof info->filename, "%s:", kinds[i].coder);
    }
  return info;
}

static gboolean is_grey_ramp(const Image *image) {
  for (unsigned i = 0; i < image->colors; i++)
    if (image->colormap[i].red != image->colormap[i].green ||
        image->colormap[i].red != image->colormap[i].blue ||
        ScaleQuantumToShort(image->colormap[i].red) != i * G_MAXUINT16 / MAX(image->colors - 1, 1))
      return FALSE;
  return image->colors >= PALETTE;
}

static void read_palette(GcPage *page, const Image *image) {
  GcPaletteEntry entries[PALETTE];

  for (unsigned i = 0; i < image->colors; i++) {
    const PixelPacket *colour = &image->colormap[i];

    entries[i] =
        (GcPaletteEntry){{ScaleQuantumToShort(colour->red), ScaleQuantumToShort(colour->green),
                          ScaleQuantumToShort(colour->blue), G_MAXUINT16}};
  }
  page->model = GC_INDEXED;
  page->bits = 8;
  gc_page_add(page, GC_BLOCK_PALETTE, NULL, g_bytes_new(entries, image->colors * sizeof *entries));
}

static void describe(GcDocument *document, const Image *image) {
  GcPage *page = gc_document_add_page(document);
  const gboolean mapped = image->storage_class == PseudoClass;
  size_t profile_size = 0;
  const guint8 *profile = GetImageProfile(image, "ICM", &profile_size);

  page->width = (int)MIN(image->columns, G_MAXINT);
  page->height = (int)MIN(image->rows, G_MAXINT);
  page->bits = image->depth > 8 && document->format == gc_file_format_find("sgi") ? 16 : 8;
  page->alpha = image->matte != 0;
  /* Newer versions leave a bottom-up TGA as it is stored, and say so in EXIF's numbers. */
  page->orientation = MAX((int)image->orientation, GC_UPRIGHT);
  page->model = document->format->traits & GC_NEEDS_GREY || (mapped && is_grey_ramp(image))
                    ? GC_GREY
                    : GC_RGB;
  if (page->model == GC_RGB && mapped && !page->alpha && image->colors <= PALETTE &&
      document->format->traits & GC_WRITTEN)
    read_palette(page, image);
  if (profile)
    gc_page_add(page, GC_BLOCK_PROFILE, NULL, g_bytes_new(profile, profile_size));
  if (image->units != UndefinedResolution)
    page->resolution =
        (GcResolution){gc_rational_scaled((GcRational){1, 1}, MAX(image->x_resolution, 0)),
                       gc_rational_scaled((GcRational){1, 1}, MAX(image->y_resolution, 0)),
                       image->units == PixelsPerInchResolution ? GC_PER_INCH : GC_PER_CENTIMETRE};
}

/* GraphicsMagick skips a BMP's profile, and reads 16 bits a pixel too dark. */
static gboolean read_bmp_header(GcDocument *document, GError **error) {
  enum {
    HEADER = 14,
    BITS = HEADER + 14,
    SPACE = HEADER + 56,
    PROFILE = HEADER + 112,
    END = HEADER + 124
  };
  const guint8 *data = document->data;
  const guint64 header_end =
      document->size >= BITS + 2 ? HEADER + gc_unpack(data + HEADER, 4, FALSE) : 0;

  if (header_end >= BITS + 2 && gc_unpack(data + BITS, 2, FALSE) == 16)
    return gc_fail(error, GC_ERROR_UNAVAILABLE, _("It cannot be read: %s"),
                   _("its colour model is not supported"));
  if (header_end < END || document->size < END || memcmp(data + SPACE, "DEBM", 4) != 0)
    return TRUE;

  const guint64 at = HEADER + gc_unpack(data + PROFILE, 4, FALSE),
                size = gc_unpack(data + PROFILE + 4, 4, FALSE);

  if (!gc_document_holds(document, at, size))
    return gc_fail_cut_short(error);
  gc_page_add(gc_document_page(document, 0), GC_BLOCK_PROFILE, NULL,
              gc_document_slice(document, at, size));
  return TRUE;
}

static gboolean open_file(GcDocument *document, GError **error) {
  g_autoptr(ImageInfo) info = start_coder(document->format = find_format(document));
  g_auto(ExceptionInfo) exception;

  GetExceptionInfo(&exception);
  document->state = BlobToImage(info, document->data, document->size, &exception);
  document->free_state = (GDestroyNotify)DestroyImageList;
  document->hides_losses = document->states_srgb = TRUE;
  if (exception.severity == CoderError)
    return gc_fail(error, GC_ERROR_UNAVAILABLE, _("It cannot be read: %s"), exception.reason);
  if (!document->state || exception.severity >= ErrorException)
    return gc_fail_to_decode(error, exception.reason ? exception.reason : _("its data is damaged"));
  describe(document, document->state);
  return document->format != gc_file_format_find("bmp") || read_bmp_header(document, error);
}

static const char *band_order(const GcPage *page) {
  return page->model == GC_GREY ? (page->alpha ? "IA" : "I") : page->alpha ? "RGBA" : "RGB";
}

static gboolean read_indices(Image *image, const GcPage *page) {
  for (int y = 0; y < page->height; y++) {
    const IndexPacket *indices =
        GetImagePixels(image, 0, y, image->columns, 1) ? AccessImmutableIndexes(image) : NULL;

    if (!indices)
      return FALSE;
    for (int x = 0; x < page->width; x++)
      gc_page_row(page, y)[x] = (guint8)indices[x];
  }
  return TRUE;
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  Image *image = document->state;

  if (page->model == GC_INDEXED
          ? !read_indices(image, page)
          : !DispatchImage(image, 0, 0, image->columns, image->rows, band_order(page),
                           page->bits > 8 ? ShortPixel : CharPixel, page->pixels,
                           &image->exception))
    return gc_fail_to_decode(error, _("its data is damaged"));
  return TRUE;
}

/* A grey page keeps the ramp that AllocateImageColormap() makes. */
static gboolean set_palette(Image *image, const GcPage *page) {
  size_t count = 0;
  const GcPaletteEntry *palette = gc_page_palette(page, &count);

  if (!AllocateImageColormap(image, PALETTE))
    return FALSE;
  for (size_t i = 0; i < MIN(count, PALETTE); i++) {
    image->colormap[i].red = ScaleShortToQuantum(palette[i].rgba[0]);
    image->colormap[i].green = ScaleShortToQuantum(palette[i].rgba[1]);
    image->colormap[i].blue = ScaleShortToQuantum(palette[i].rgba[2]);
  }
  for (int y = 0; y < page->height; y++) {
    IndexPacket *indices =
        SetImagePixels(image, 0, y, image->columns, 1) ? AccessMutableIndexes(image) : NULL;

    for (int x = 0; indices && x < page->width; x++)
      indices[x] = gc_page_row(page, y)[x];
    if (!indices || !SyncImagePixels(image))
      return FALSE;
  }
  return SyncImage(image);
}

static Image *make_image(const ImageInfo *info, const GcPage *page, ExceptionInfo *exception) {
  const unsigned long width = (unsigned long)page->width, height = (unsigned long)page->height;

  if (gc_page_bands(page) > 1)
    return ConstituteImage(width, height, page->model == GC_GREY ? "IA" : band_order(page),
                           CharPixel, page->pixels, exception);

  g_autoptr(Image) image = AllocateImage(info);

  image->columns = width;
  image->rows = height;
  return set_palette(image, page) ? g_steal_pointer(&image) : NULL;
}

static gboolean encode(GcWriter *writer, const GcPage *page, GError **error) {
  g_autoptr(ImageInfo) info = start_coder(writer->format);
  g_auto(ExceptionInfo) exception;
  size_t size = 0;

  GetExceptionInfo(&exception);
  if (MAX(page->width, page->height) > G_MAXUINT16 && writer->format != gc_file_format_find("bmp"))
    return gc_fail_too_large(writer, G_MAXUINT16, error);

  g_autoptr(Image) image = make_image(info, page, &exception);

  if (!image)
    return gc_fail_to_encode(error, "GraphicsMagick");
  g_strlcpy(image->magick, info->magick, sizeof image->magick);
  image->depth = 8;
  image->x_resolution = gc_rational_value(page->resolution.x);
  image->y_resolution = gc_rational_value(page->resolution.y);
  image->units = page->resolution.unit == GC_PER_INCH         ? PixelsPerInchResolution
                 : page->resolution.unit == GC_PER_CENTIMETRE ? PixelsPerCentimeterResolution
                                                              : UndefinedResolution;
  info->type = page->alpha             ? TrueColorMatteType
               : page->model == GC_RGB ? TrueColorType
                                       : UndefinedType;
  info->compression = image->compression = NoCompression;
  if (writer->format == gc_file_format_find("pcx"))
    info->compression = image->compression = RLECompression;

  void *file = ImageToBlob(info, image, &size, &exception);

  if (!file)
    return gc_fail_to_encode(error, exception.reason ? exception.reason : "GraphicsMagick");
  gc_writer_put(writer, file, size);
  MagickFree(file);
  return TRUE;
}

const GcCodec gc_magick_codec = {
    .recognise = recognise, .open = open_file, .decode = decode, .encode = encode};
