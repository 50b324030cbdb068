/* Deflate without matches (RFC 1951): each byte gets a Huffman code, and no more is done. A
 * camera's noise leaves nothing to match, and searching takes libdeflate ten times as long as this.
 */
#include "batch/codecs/png/png.h"

enum { END_OF_BLOCK = 256, N_SYMBOLS };

/* Four codes then fit a word, after the bits that are left over from the last four. */
enum { LONGEST_CODE = 14 };

typedef struct {
  guint8 *next;
  guint64 word;
  int n_bits;
} Bits;

static inline void add_bits(Bits *bits, guint64 value, int count) {
  bits->word |= value << bits->n_bits;
  bits->n_bits += count;
}

static inline void store_bits(Bits *bits) {
  const guint64 word = GUINT64_TO_LE(bits->word);

  memcpy(bits->next, &word, sizeof word);
  bits->next += bits->n_bits / 8;
  bits->word >>= bits->n_bits & ~7;
  bits->n_bits &= 7;
}

static void put_bits(Bits *bits, guint64 value, int count) {
  add_bits(bits, value, count);
  store_bits(bits);
}

typedef struct {
  size_t count;
  int symbol, parent, depth;
} Node;

static int compare_nodes(const void *first, const void *second) {
  const Node *a = first, *b = second;

  return a->count != b->count ? (a->count < b->count ? -1 : 1) : a->symbol - b->symbol;
}

/* Huffman's lengths, where no symbol is rarer than @least. Returns the longest. */
static int find_lengths(const size_t *counts, size_t least, guint8 *lengths) {
  Node nodes[2 * N_SYMBOLS - 1] = {{0}};
  int leaf = 0, branch = N_SYMBOLS;

  for (int i = 0; i < N_SYMBOLS; i++)
    nodes[i] = (Node){MAX(counts[i], least), .symbol = i};
  qsort(nodes, N_SYMBOLS, sizeof *nodes, compare_nodes);
  for (int parent = N_SYMBOLS; parent < (int)G_N_ELEMENTS(nodes); parent++) {
    for (int i = 0; i < 2; i++) {
      const gboolean takes_leaf =
          leaf < N_SYMBOLS && (branch == parent || nodes[leaf].count <= nodes[branch].count);
      Node *child = &nodes[takes_leaf ? leaf++ : branch++];

      child->parent = parent;
      nodes[parent].count += child->count;
    }
  }
  for (int i = G_N_ELEMENTS(nodes) - 2; i >= 0; i--)
    nodes[i].depth = nodes[nodes[i].parent].depth + 1;
  for (int i = 0; i < N_SYMBOLS; i++)
    lengths[nodes[i].symbol] = (guint8)nodes[i].depth;
  return nodes[0].depth;
}

/* Deflate stores a code from its highest bit on. */
static guint16 reverse(unsigned code, int length) {
  unsigned reversed = 0;

  for (int i = 0; i < length; i++)
    reversed = reversed << 1 | (code >> i & 1);
  return (guint16)reversed;
}

static void make_codes(const guint8 *data, size_t size, guint8 *lengths, guint16 *codes) {
  size_t counts[N_SYMBOLS] = {0};
  unsigned next = 0;

  for (size_t i = 0; i < size; i++)
    counts[data[i]]++;
  for (size_t least = 1; find_lengths(counts, least, lengths) > LONGEST_CODE;)
    least *= 4;
  for (int length = 1; length <= LONGEST_CODE; length++, next *= 2)
    for (int i = 0; i < N_SYMBOLS; i++)
      if (lengths[i] == length)
        codes[i] = reverse(next++, length);
}

/* Each length is stored in a code of 4 bits. Some readers want two distances, even unused. */
static void put_header(Bits *bits, const guint8 *lengths) {
  enum { DYNAMIC_BLOCK = 2 << 1, N_DISTANCES = 2, N_LENGTH_CODES = 19, N_REPEAT_CODES = 3 };

  put_bits(bits, DYNAMIC_BLOCK, 3);
  put_bits(bits, N_SYMBOLS - 257, 5);
  put_bits(bits, N_DISTANCES - 1, 5);
  put_bits(bits, N_LENGTH_CODES - 4, 4);
  for (int i = 0; i < N_LENGTH_CODES; i++)
    put_bits(bits, i < N_REPEAT_CODES ? 0 : 4, 3);
  for (int i = 0; i < N_SYMBOLS + N_DISTANCES; i++)
    put_bits(bits, reverse(i < N_SYMBOLS ? lengths[i] : 1, 4), 4);
}

size_t gc_deflate_literals(const guint8 *data, size_t size, gboolean is_last, guint8 *blocks) {
  guint8 lengths[N_SYMBOLS];
  guint16 codes[N_SYMBOLS];
  Bits header = {.next = blocks};
  size_t i = 0;

  make_codes(data, size, lengths, codes);
  put_header(&header, lengths);

  /* A copy whose address does not escape can stay in registers. */
  Bits bits = header;

  for (; i + 4 <= size; i += 4) {
#pragma GCC unroll 4
    for (size_t k = i; k < i + 4; k++)
      add_bits(&bits, codes[data[k]], lengths[data[k]]);
    store_bits(&bits);
  }
  for (; i < size; i++)
    add_bits(&bits, codes[data[i]], lengths[data[i]]);
  add_bits(&bits, codes[END_OF_BLOCK], lengths[END_OF_BLOCK]);
  store_bits(&bits);
  /* An empty stored block ends on a whole byte. */
  add_bits(&bits, is_last != FALSE, 3);
  bits.n_bits = (bits.n_bits + 7) & ~7;
  add_bits(&bits, 0xffff0000, 32);
  store_bits(&bits);
  return (size_t)(bits.next - blocks);
}
