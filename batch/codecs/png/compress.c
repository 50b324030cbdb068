/* Filters a picture's rows and deflates them, into the zlib stream of its IDAT chunks.
 *
 * libdeflate is several times as fast as zlib, but takes only whole buffers, and ends each with a
 * final block. So a large picture is deflated in pieces, which are then joined. A noisy one does
 * as well with literals alone, and is passed on as it comes. */
#include "batch/codecs/png/png.h"
#include "engine/base/vectorised.h"

#include <libdeflate.h>
#include <zlib.h>

/* A piece holds a photograph of 24 MP, since each join costs as much as inflating its piece. */
enum { PIECE_BYTES = 80 << 20 };

/* While literals suffice, a piece ends at the first size. Their codes change after the second. */
enum { SHORT_PIECE_BYTES = 8 << 20, LITERAL_BLOCK_BYTES = 512 << 10 };

/* On photographs and screenshots this is within 1.5% of zlib's default. */
enum { LEVEL = 5 };

/* By how much literals may make the whole picture larger than that level does, and one piece. */
#define ALLOWED_EXCESS 0.05
#define ALLOWED_PIECE_EXCESS 0.12

/* A piece is first tried on a few runs of rows, each a few times deflate's window of 32 kB. */
enum { N_RUNS = 6, N_SHORT_RUNS = 2, RUN_BYTES = 100 << 10 };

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
  double excess; /* of the whole picture so far, as ALLOWED_EXCESS counts it */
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

/* Returns a buffer with @after bytes free behind the blocks. */
static guint8 *deflate_bytes(const guint8 *data, size_t *size, size_t after) {
  struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(LEVEL);
  const size_t room = libdeflate_deflate_compress_bound(deflater, *size);
  guint8 *buffer = g_malloc(room + after);

  *size = libdeflate_deflate_compress(deflater, data, *size, buffer, room);
  libdeflate_free_compressor(deflater);
  return buffer;
}

typedef struct {
  gboolean filters, matches;
  size_t size; /* of the runs that it was tried on */
} Method;

/* Gives the method with matches, and sets *@literals to the one without. */
static Method try_runs(GcPngCompressor *self, size_t most_runs, gboolean filters,
                       Method *literals) {
  const size_t each = MIN(RUN_BYTES / (self->row_bytes + 1) + 1, self->n_rows);
  const size_t n_runs = CLAMP(self->n_rows / each / N_RUNS, 1, most_runs);
  const size_t run_bytes = each * (self->row_bytes + 1);
  size_t size = n_runs * run_bytes;
  g_autofree guint8 *runs = g_malloc(size), *blocks = g_malloc(gc_deflate_literals_bound(size));

  for (size_t i = 0; i < n_runs; i++) {
    const size_t first = (self->n_rows - each) * (2 * i + 1) / (2 * n_runs);

    if (filters)
      filter_rows(self, first, each, runs + i * run_bytes);
    else
      memcpy(runs + i * run_bytes, piece_row(self, first), run_bytes);
  }
  *literals = (Method){filters, FALSE, gc_deflate_literals(runs, size, FALSE, blocks)};
  g_free(deflate_bytes(runs, &size, 0));
  return (Method){filters, TRUE, size};
}

static Method smaller(Method a, Method b) {
  return b.size < a.size ? b : a;
}

/* Filters help most photographs, but hide the repetitions in drawings and among indices. */
static Method choose_method(GcPngCompressor *self, size_t most_runs) {
  Method literals[2];
  const Method plain = try_runs(self, most_runs, FALSE, &literals[0]);
  const Method best = smaller(plain, try_runs(self, most_runs, TRUE, &literals[1]));
  const Method quick = smaller(literals[0], literals[1]);
  const double own = (double)quick.size / (double)best.size - 1;
  const double excess = self->excess + own * (double)self->n_rows / self->header.height;

  if (own > ALLOWED_PIECE_EXCESS || excess > ALLOWED_EXCESS)
    return best;
  self->excess = excess;
  return quick;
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

static void put_matches(guint8 *bytes, size_t size, gboolean is_last, GcPngDataFunc put,
                        gpointer data) {
  size_t length = size;
  g_autofree guint8 *blocks = deflate_bytes(bytes, &length, 5);

  put(blocks, is_last ? length : leave_open(blocks, length, bytes, size), data);
}

/* Whether much of it is flat, which the runs that were tried may have missed. */
static gboolean has_flat_parts(const guint8 *bytes, size_t size) {
  enum { PERIOD = 24, STEP = 5 * PERIOD }; /* any size of pixel divides it */
  size_t flat = 0;

  for (size_t at = PERIOD; at + PERIOD <= size; at += STEP)
    flat += memcmp(bytes + at, bytes + at - PERIOD, PERIOD) == 0 ? STEP : 0;
  return flat > size / 10;
}

static void put_literals(guint8 *bytes, size_t size, gboolean is_last, GcPngDataFunc put,
                         gpointer data) {
  g_autofree guint8 *blocks = g_malloc(gc_deflate_literals_bound(MIN(size, LITERAL_BLOCK_BYTES)));

  for (size_t at = 0; at < size; at += LITERAL_BLOCK_BYTES) {
    const size_t part = MIN(size - at, LITERAL_BLOCK_BYTES);
    const gboolean ends = is_last && at + part == size;

    if (has_flat_parts(bytes + at, part))
      put_matches(bytes + at, part, ends, put, data);
    else
      put(blocks, gc_deflate_literals(bytes + at, part, ends, blocks), data);
  }
}

static void deflate_piece(GcPngCompressor *self, Method method, GcPngDataFunc put, gpointer data) {
  static const guint8 ZLIB_HEADER[] = {0x78, 0x9c};
  const size_t filled = self->n_rows * (self->row_bytes + 1);
  guint8 checksum[4];

  if (method.filters)
    filter_rows(self, 0, self->n_rows, self->piece);
  memcpy(self->last, method.filters ? self->row + MARGIN : piece_row(self, self->n_rows - 1) + 1,
         self->row_bytes);
  self->checksum = libdeflate_adler32(self->checksum, self->piece, filled);
  gc_pack(checksum, sizeof checksum, TRUE, self->checksum);
  if (!self->started)
    put(ZLIB_HEADER, sizeof ZLIB_HEADER, data);
  (method.matches ? put_matches : put_literals)(self->piece, filled, self->rows_left == 0, put,
                                                data);
  if (self->rows_left == 0)
    put(checksum, sizeof checksum, data);
  self->started = TRUE;
  self->n_rows = 0;
}

void gc_png_compress_row(GcPngCompressor *self, const guint8 *pixels, GcPngDataFunc put,
                         gpointer data) {
  guint8 *row = piece_row(self, self->n_rows++);
  const gboolean is_full = --self->rows_left == 0 || self->n_rows == self->capacity;

  row[0] = NONE;
  store_row(&self->header, pixels, row + 1, self->row_bytes);
  if (!is_full && self->n_rows != SHORT_PIECE_BYTES / (self->row_bytes + 1))
    return;

  const Method method = choose_method(self, is_full ? N_RUNS : N_SHORT_RUNS);

  if (is_full || !method.matches)
    deflate_piece(self, method, put, data);
}
