#include "plugin/batch/truncation.h"

#include "batch/plan/formats.h"

#include <string.h>

typedef struct {
  const guint8 *bytes;
  guint64 size;
} File;

/* Bytes beyond the end read as 0. */
static guint64 byte(File file, guint64 at) {
  return at < file.size ? file.bytes[at] : 0;
}

static guint64 big_endian(File file, guint64 at, int count) {
  guint64 number = 0;

  while (count-- > 0)
    number = number << 8 | byte(file, at++);
  return number;
}

static guint64 little_endian(File file, guint64 at, int count) {
  return GUINT64_SWAP_LE_BE(big_endian(file, at, count)) >> 8 * (8 - count);
}

/* A run-length packet: how many items it makes, and how many bytes it takes. */
typedef struct {
  guint64 items, bytes;
} Packet;

typedef Packet (*PacketReader)(guint64 first_byte, guint64 item_bytes);

/* Where the packets for @items end, which is beyond the file if it runs out first. */
static guint64 skip_packets(File file, guint64 at, guint64 items, guint64 item_bytes,
                            PacketReader read_packet) {
  for (guint64 made = 0; made < items && at <= file.size;) {
    Packet packet = read_packet(byte(file, at), item_bytes);

    made += packet.items;
    at += packet.bytes;
  }
  return at;
}

/* Each function below that takes a File returns the least size of a whole one. */

static guint64 bmp(File file) {
  enum { PADDING = 16 }; /* which some writers count and do not write */

  return MAX(little_endian(file, 2, 4), PADDING) - PADDING;
}

static Packet tga_packet(guint64 first, guint64 item_bytes) {
  return (Packet){(first & 127) + 1, 1 + item_bytes * (first & 128 ? 1 : first + 1)};
}

static guint64 tga(File file) {
  enum { HEADER = 18, RUN_LENGTH = 8 };
  guint64 palette = byte(file, 1) ? little_endian(file, 5, 2) * ((byte(file, 7) + 7) / 8) : 0;
  guint64 start = HEADER + byte(file, 0) + palette, pixel_bytes = (byte(file, 16) + 7) / 8;
  guint64 pixels = little_endian(file, 12, 2) * little_endian(file, 14, 2);

  return byte(file, 2) & RUN_LENGTH ? skip_packets(file, start, pixels, pixel_bytes, tga_packet)
                                    : start + pixels * byte(file, 16) / 8;
}

static Packet pcx_packet(guint64 first, G_GNUC_UNUSED guint64 item_bytes) {
  return first >= 0xc0 ? (Packet){first & 63, 2} : (Packet){1, 1};
}

static guint64 pcx(File file) {
  enum { HEADER = 128, PALETTE_MARK = 12, PALETTE = 769 };
  guint64 rows = (little_endian(file, 10, 2) - little_endian(file, 6, 2) + 1) & 0xffff;
  guint64 planes = byte(file, 65), bytes = rows * planes * little_endian(file, 66, 2);
  guint64 end = byte(file, 2) ? skip_packets(file, HEADER, bytes, 1, pcx_packet) : HEADER + bytes;

  return end + (byte(file, 3) == 8 && planes == 1 && byte(file, end) == PALETTE_MARK ? PALETTE : 0);
}

static Packet pix_packet(guint64 first, guint64 item_bytes) {
  return (Packet){first, 1 + item_bytes};
}

static guint64 pix(File file) {
  return skip_packets(file, 10, big_endian(file, 0, 2) * big_endian(file, 2, 2),
                      big_endian(file, 8, 2) / 8, pix_packet);
}

static guint64 sgi(File file) {
  enum { HEADER = 512 };
  guint64 rows =
      big_endian(file, 8, 2) * (big_endian(file, 4, 2) < 3 ? 1 : big_endian(file, 10, 2));
  guint64 end = HEADER + 8 * rows; /* of the tables of each row's start and length */

  if (!byte(file, 2))
    return HEADER + rows * big_endian(file, 6, 2) * byte(file, 3);
  for (guint64 row = 0; row < rows && end <= file.size; row++)
    end = MAX(end, big_endian(file, HEADER + 4 * row, 4) +
                       big_endian(file, HEADER + 4 * (rows + row), 4));
  return end;
}

/* Three sections that give their lengths, and then the merged picture, which a writer may omit. */
static guint64 psd(File file) {
  enum { HEADER = 26, RAW = 0, RUN_LENGTH = 1 };
  guint64 rows = big_endian(file, 12, 2) * big_endian(file, 14, 4), at = HEADER;

  for (int section = 0; section < 3; section++)
    at += 4 + big_endian(file, at, 4);
  if (at >= file.size || big_endian(file, at, 2) > RUN_LENGTH)
    return at;
  if (big_endian(file, at, 2) == RAW)
    return at + 2 + rows * ((big_endian(file, 18, 4) * big_endian(file, 22, 2) + 7) / 8);

  guint64 end = at + 2 + 2 * rows;

  for (guint64 row = 0; row < rows && end <= file.size; row++)
    end += big_endian(file, at + 2 + 2 * row, 2);
  return end;
}

/* XBM and XPM are arrays in C. */
static guint64 c_array(File file) {
  const guint8 *quote = memrchr(file.bytes, '"', file.size);
  guint64 at = quote ? (guint64)(quote - file.bytes) : 0;

  return memchr(file.bytes + at, '}', file.size - at) ? 0 : file.size + 1;
}

/* A format without a signature can start with another's, so its name decides first, as in GIMP. */
static const struct {
  const char *magic, *extension;
  guint64 (*least_size)(File file);
} kinds[] = {
    {"", "tga", tga},           {"", "pix", pix},          {"BM", NULL, bmp},
    {"8BPS", NULL, psd},        {"\x01\xda", NULL, sgi},   {"\x0a", "pcx", pcx},
    {"#define", NULL, c_array}, {"/* XPM", NULL, c_array},
};

gboolean gc_is_cut_short(const char *path) {
  g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, NULL);
  const GcFileFormat *named = gc_file_format_find(gc_file_extension(path));

  if (!mapped || g_mapped_file_get_length(mapped) == 0)
    return FALSE;

  File file = {(const guint8 *)g_mapped_file_get_contents(mapped),
               g_mapped_file_get_length(mapped)};

  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
    size_t length = strlen(kinds[i].magic);

    if (length <= file.size && memcmp(file.bytes, kinds[i].magic, length) == 0 &&
        (!kinds[i].extension || named == gc_file_format_find(kinds[i].extension)))
      return file.size < kinds[i].least_size(file);
  }
  return FALSE;
}
