/* Filters a picture's rows and deflates them, into the zlib stream of its IDAT chunks.
 *
 * libdeflate is several times as fast as zlib, but takes only whole buffers, and ends each with a
 * final block. So a large picture is deflated in pieces, which are then joined. */
#include "batch/codecs/png/png.h"
#include "engine/base/vectorised.h"

#include <libdeflate.h>
#include <zlib.h>

/* A piece holds a photograph of 24 MP, since each join costs as much as inflating its piece. */
enum { PIECE_BYTES = 80 << 20 };

/* On photographs and screenshots the usual level is within 1.5% of zlib's default. The quick one
 * takes half the time, and is as good only on noise. */
enum { QUICK_LEVEL = 1, USUAL_LEVEL = 5 };

/* A piece is first tried on a few runs of rows, each a few times deflate's window of 32 kB. */
enum { N_RUNS = 6, RUN_BYTES = 100 << 10 };

enum { NONE, SUB, UP, AVERAGE, PAETH, N_FILTERS };

/* Zeros stand before a row that is being filtered, for the pixel to the left of its first. */
enum { MARGIN = 8 };

struct GcPngCompressor {
  GcPngHeader header;
  size_t row_bytes, pixel_bytes;
  /* Rows as PNG stores them, each after the number of its filter. They come in with NONE. */
  guint8 *piece;
  size_t n_rows, capacity;
  guint8 *last;        /* the row before the piece */
  guint8 *row, *above; /* after the margin */
  guint8 *trials;      /* `row` under each filter */
  int rows_left;
  guint32 checksum;
  gboolean started;
};

GcPngCompressor *gc_png_compressor_new(const GcPngHeader *header) {
  GcPngCompressor *self = g_new(GcPngCompressor, 1);
  const size_t bits = (size_t)header->bits * (size_t)header->bands;
  const size_t row_bytes = ((size_t)header->width * bits + 7) / 8;
  const size_t capacity = CLAMP(PIECE_BYTES / (row_bytes + 1), 1, (size_t)header->height);

  *self = (GcPngCompressor){.header = *header,
                            .row_bytes = row_bytes,
                            .pixel_bytes = MAX(bits / 8, 1),
                            .piece = g_malloc(capacity * (row_bytes + 1)),
                            .capacity = capacity,
                            .last = g_malloc0(row_bytes),
                            .row = g_malloc0(MARGIN + row_bytes),
                            .above = g_malloc0(MARGIN + row_bytes),
                            .trials = g_malloc(N_FILTERS * row_bytes),
                            .rows_left = header->height,
                            .checksum = 1};
  return self;
}

void gc_png_compressor_free(GcPngCompressor *self) {
  g_free(self->piece);
  g_free(self->last);
  g_free(self->row);
  g_free(self->above);
  g_free(self->trials);
  g_free(self);
}

static guint8 *piece_row(const GcPngCompressor *self, size_t index) {
  return self->piece + index * (self->row_bytes + 1);
}

/* A grey of few bits fills its byte in a page, and an index does not. */
GC_VECTORISED static void store_row(const GcPngHeader *header, const guint8 *restrict pixels,
                                    guint8 *restrict row, size_t size) {
  const size_t bits = (size_t)header->bits, shift = header->indexed ? 0 : 8 - bits;

  if (bits == 8) {
    memcpy(row, pixels, size);
  } else if (bits == 16) {
    for (size_t i = 0; i < size / 2; i++) {
      row[2 * i] = (guint8)(((const guint16 *)pixels)[i] >> 8);
      row[2 * i + 1] = (guint8)((const guint16 *)pixels)[i];
    }
  } else {
    memset(row, 0, size);
    for (size_t x = 0; x < (size_t)header->width; x++)
      row[x * bits / 8] |=
          (guint8)((pixels[x] >> shift & ((1u << bits) - 1)) << (8 - bits - x * bits % 8));
  }
}

GC_INLINE guint8 predict(int filter, gint16 left, gint16 up, gint16 corner) {
  const gint16 from_left = (gint16)abs(up - corner), from_up = (gint16)abs(left - corner);
  const gint16 from_corner = (gint16)abs((gint16)(left + up - 2 * corner));
  const gint16 other = from_up <= from_corner ? up : corner;
  const gint16 nearest = from_left <= MIN(from_up, from_corner) ? left : other;

  return (guint8)(filter == NONE      ? 0
                  : filter == SUB     ? left
                  : filter == UP      ? up
                  : filter == AVERAGE ? (left + up) >> 1
                                      : nearest);
}

/* Returns the sum of the differences' sizes, by which PNG's standard suggests choosing. */
GC_INLINE guint32 try_filter(const GcPngCompressor *self, int filter) {
  const guint8 *restrict row = self->row + MARGIN, *restrict above = self->above + MARGIN;
  const guint8 *restrict left = row - self->pixel_bytes, *restrict corner =
                                                             above - self->pixel_bytes;
  const size_t size = self->row_bytes;
  guint8 *restrict trial = self->trials + (size_t)filter * size;
  guint32 sum = 0;

  for (size_t i = 0; i < size; i++)
    trial[i] = (guint8)(row[i] - predict(filter, left[i], above[i], corner[i]));
  for (size_t i = 0; i < size; i++)
    sum += (guint32)abs((guint8)(trial[i] ^ 0x80) - 0x80);
  return sum;
}

/* Filters @count rows of the piece from @first on into @to, which may be where they lie. */
GC_VECTORISED static void filter_rows(GcPngCompressor *self, size_t first, size_t count,
                                      guint8 *to) {
  memcpy(self->row + MARGIN, first ? piece_row(self, first - 1) + 1 : self->last, self->row_bytes);
  for (size_t y = first; y < first + count; y++, to += self->row_bytes + 1) {
    guint8 *spare = self->above;

    self->above = self->row;
    self->row = spare;
    memcpy(self->row + MARGIN, piece_row(self, y) + 1, self->row_bytes);

    const guint32 sums[N_FILTERS] = {try_filter(self, NONE), try_filter(self, SUB),
                                     try_filter(self, UP), try_filter(self, AVERAGE),
                                     try_filter(self, PAETH)};

    to[0] = NONE;
    for (int filter = SUB; filter < N_FILTERS; filter++)
      to[0] = sums[filter] < sums[to[0]] ? (guint8)filter : to[0];
    memcpy(to + 1, self->trials + to[0] * self->row_bytes, self->row_bytes);
  }
}

/* Returns a buffer with @before bytes free in front of the blocks, and @after behind them. */
static guint8 *deflate_bytes(int level, const guint8 *data, size_t *size, size_t before,
                             size_t after) {
  struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(level);
  const size_t room = libdeflate_deflate_compress_bound(deflater, *size);
  guint8 *buffer = g_malloc(before + room + after);

  *size = libdeflate_deflate_compress(deflater, data, *size, buffer + before, room);
  libdeflate_free_compressor(deflater);
  return buffer;
}

typedef struct {
  gboolean filters;
  int level;
} Method;

static size_t try_method(GcPngCompressor *self, Method method) {
  const size_t each = MIN(RUN_BYTES / (self->row_bytes + 1) + 1, self->n_rows);
  const size_t n_runs = CLAMP(self->n_rows / each / N_RUNS, 1, N_RUNS);
  const size_t run_bytes = each * (self->row_bytes + 1);
  size_t size = n_runs * run_bytes;
  g_autofree guint8 *runs = g_malloc(size);

  for (size_t i = 0; i < n_runs; i++) {
    const size_t first = (self->n_rows - each) * (2 * i + 1) / (2 * n_runs);

    if (method.filters)
      filter_rows(self, first, each, runs + i * run_bytes);
    else
      memcpy(runs + i * run_bytes, piece_row(self, first), run_bytes);
  }
  g_free(deflate_bytes(method.level, runs, &size, 0, 0));
  return size;
}

/* Filters help most photographs, but hide the repetitions in drawings and among indices. */
static Method choose_method(GcPngCompressor *self) {
  const size_t plain = try_method(self, (Method){FALSE, USUAL_LEVEL});
  const size_t filtered = try_method(self, (Method){TRUE, USUAL_LEVEL});
  const Method quick = {filtered < plain, QUICK_LEVEL};
  const size_t usual = MIN(plain, filtered);

  return try_method(self, quick) <= usual + usual / 100 ? quick
                                                        : (Method){quick.filters, USUAL_LEVEL};
}

/* Lets more blocks follow those in @data, and returns the new size, which is up to 5 bytes more.
 * Only inflating shows where the last block starts and ends. @scratch has room for the result. */
static size_t leave_open(guint8 *data, size_t size, guint8 *scratch, size_t room) {
  enum { UNUSED_BITS = 7, IN_LAST_BLOCK = 64, AT_BLOCK_END = 128, HEADER_BITS = 3 };
  z_stream z = {
      .next_in = data, .avail_in = (uInt)size, .next_out = scratch, .avail_out = (uInt)room};
  size_t last = 0, end = 0;

  inflateInit2(&z, -MAX_WBITS);
  while (!(z.data_type & IN_LAST_BLOCK && z.data_type & AT_BLOCK_END)) {
    last = end;
    if (inflate(&z, Z_BLOCK) != Z_OK)
      g_error("libdeflate's blocks cannot be inflated");
    end = z.data_type & AT_BLOCK_END ? 8 * z.total_in - (z.data_type & UNUSED_BITS) : last;
  }
  inflateEnd(&z);
  data[last / 8] &= (guint8) ~(1 << last % 8);
  /* An empty stored block ends on a whole byte. Its header, and libdeflate's padding, are zeros. */
  data[size] = 0;
  size = (end + HEADER_BITS + 7) / 8;
  memcpy(data + size, (const guint8[]){0, 0, 0xff, 0xff}, 4);
  return size + 4;
}

static void deflate_piece(GcPngCompressor *self, GcPngDataFunc put, gpointer data) {
  static const guint8 ZLIB_HEADER[] = {0x78, 0x9c};
  const size_t before = self->started ? 0 : sizeof ZLIB_HEADER;
  const size_t filled = self->n_rows * (self->row_bytes + 1);
  const Method method = choose_method(self);
  size_t size = filled;

  if (method.filters)
    filter_rows(self, 0, self->n_rows, self->piece);
  memcpy(self->last, method.filters ? self->row + MARGIN : piece_row(self, self->n_rows - 1) + 1,
         self->row_bytes);
  self->checksum = libdeflate_adler32(self->checksum, self->piece, filled);

  g_autofree guint8 *buffer = deflate_bytes(method.level, self->piece, &size, before, 5);

  memcpy(buffer, ZLIB_HEADER, before);
  if (self->rows_left > 0) {
    size = leave_open(buffer + before, size, self->piece, filled);
  } else {
    gc_pack(buffer + before + size, 4, TRUE, self->checksum);
    size += 4;
  }
  put(buffer, before + size, data);
  self->started = TRUE;
  self->n_rows = 0;
}

void gc_png_compress_row(GcPngCompressor *self, const guint8 *pixels, GcPngDataFunc put,
                         gpointer data) {
  guint8 *row = piece_row(self, self->n_rows++);

  row[0] = NONE;
  store_row(&self->header, pixels, row + 1, self->row_bytes);
  if (--self->rows_left == 0 || self->n_rows == self->capacity)
    deflate_piece(self, put, data);
}
