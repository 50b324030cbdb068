/* Text files read the same in every encoding, and whatever is not a text file is refused. */
#include "engine/base/error.h"
#include "engine/base/readers.h"
#include "engine/base/text.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTES(literal) (literal), sizeof(literal) - 1

static void assert_decodes(const char *bytes, gsize length, const char *wanted) {
  g_autoptr(GError) error = NULL;
  g_autofree char *text = gc_text_decode(bytes, length, &error);

  g_assert_no_error(error);
  g_assert_cmpstr(text, ==, wanted);
}

static void assert_cause(const GError *error, const char *cause) {
  g_assert_error(error, GC_ERROR, GC_ERROR_INPUT);
  g_assert_nonnull(strstr(error->message, cause));
}

static void assert_refused(const char *bytes, gsize length, const char *cause) {
  g_autoptr(GError) error = NULL;

  g_assert_null(gc_text_decode(bytes, length, &error));
  assert_cause(error, cause);
}

static void assert_unicode_decodes(const char *text, const char *encoding, gboolean mark) {
  g_autofree char *marked = g_strconcat(mark ? "\ufeff" : "", text, NULL);
  gsize length = 0;
  g_autofree char *bytes = g_convert(marked, -1, encoding, "UTF-8", NULL, &length, NULL);

  assert_decodes(bytes, length, text);
}

static void test_unicode(void) {
  const char *const texts[] = {"", "1", "\u5377\u79ef\u4e00 \U0001f600\n1\t\u22122\n"};
  const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};

  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
    for (size_t j = 0; j < G_N_ELEMENTS(encodings); j++) {
      assert_unicode_decodes(texts[i], encodings[j], TRUE);
      assert_unicode_decodes("1 2 1\n2 4 2\n1 2 1\n", encodings[j], FALSE);
    }
    assert_unicode_decodes(texts[i], "UTF-8", FALSE);
    assert_unicode_decodes(texts[i], "UTF-32LE", TRUE);
    assert_unicode_decodes(texts[i], "UTF-32BE", TRUE);
  }
}

static void test_legacy_encodings(void) {
  assert_decodes(BYTES("Sch\xe4rfen \x96 der Kern f\xfcr die Fotos\r\n1;2"),
                 "Sch\u00e4rfen \u2013 der Kern f\u00fcr die Fotos\n1;2");
  assert_refused(BYTES("45\xb0\r\n1;2;1"), "save it as UTF-8");
}

static void test_line_ends(void) {
  assert_decodes(BYTES("1\r\n2\r3\n\r\n4\r"), "1\n2\n3\n\n4\n");
  assert_decodes(BYTES("\xff\xfe\x31\0\r\0\n\0"), "1\n");
  assert_decodes(BYTES("1\r\n\x1a"), "1\n");
}

static void test_binary(void) {
  assert_refused(BYTES("\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), "binary");
  assert_refused(BYTES("PK\3\4"), "binary");
  assert_refused(BYTES("1 2 3\n4 5 6\n7 8 9\0 and more"), "binary");
  assert_refused(BYTES("\0\0\0\0"), "binary");
  assert_refused(BYTES("\0\1\0\2\0\1"), "binary");
  assert_refused(BYTES("\xff\xfe\x31\0\x32"), "encoding");
  assert_refused(BYTES("\xff\xfe\0\xd8\x31\0"), "encoding");
  assert_refused(BYTES("\xef\xbb\xbf\xe4 1"), "encoding");
}

static void test_size_limit(void) {
  g_autofree char *text = g_strnfill(GC_TEXT_MAX_BYTES + 1, ' ');

  assert_decodes(text + 1, GC_TEXT_MAX_BYTES, text + 1);
  assert_refused(text, GC_TEXT_MAX_BYTES + 1, "8 MB");
}

static void assert_not_loaded(const char *path, const char *cause) {
  g_autoptr(GError) error = NULL;

  g_assert_null(gc_text_load(path, &error));
  assert_cause(error, cause);
  g_assert_true(g_str_has_prefix(error->message, path));
}

static void test_load(void) {
  g_autofree char *folder = g_dir_make_tmp("text-XXXXXX", NULL);
  g_autofree char *path = g_build_filename(folder, "file", NULL);

  assert_not_loaded(path, g_strerror(ENOENT));
  assert_not_loaded(folder, "folder");
  assert_not_loaded("/dev/zero", "pipe or a device");
  g_assert_no_errno(mkfifo(path, 0600));
  assert_not_loaded(path, "pipe or a device");
  g_assert_no_errno(g_unlink(path));

  g_assert_true(g_file_set_contents(path, BYTES("\xef\xbb\xbf#\r\n"), NULL));

  g_autofree char *text = gc_text_load(path, NULL);

  g_assert_cmpstr(text, ==, "#\n");
  g_assert_no_errno(truncate(path, 100));
  assert_not_loaded(path, "binary");
  g_assert_no_errno(truncate(path, (off_t)GC_TEXT_MAX_BYTES + 1));
  assert_not_loaded(path, "8 MB");
  g_assert_no_errno(g_unlink(path));
  g_assert_no_errno(g_rmdir(folder));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/text/unicode", test_unicode);
  g_test_add_func("/text/legacy-encodings", test_legacy_encodings);
  g_test_add_func("/text/line-ends", test_line_ends);
  g_test_add_func("/text/binary", test_binary);
  g_test_add_func("/text/size-limit", test_size_limit);
  g_test_add_func("/text/load", test_load);
  return g_test_run();
}
