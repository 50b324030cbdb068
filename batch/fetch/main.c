/* gimp-cuda-fetch, which gets the models that are not shipped. The batch and Select Object run it,
 * once the user has agreed. A model appears whole and checked, or not at all. */
#include "batch/plan/files.h"
#include "batch/server/output.h"
#include "engine/base/error.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

enum { STALLED_SECONDS = 60 };

typedef struct {
  const GcPublished *model;
  GcDraft draft;
  GChecksum *sum;
  gint64 received;
  int permille, write_errno;
  gboolean prints_permille;
} Download;

static void report(Download *download) {
  const int permille = (int)(download->received * 1000 / download->model->bytes);

  if (permille == download->permille)
    return;
  download->permille = permille;
  if (download->prints_permille)
    printf("%d\n", permille);
  else if (isatty(STDOUT_FILENO))
    printf("%3d%%\r", permille / 10);
  fflush(stdout);
}

/* To libcurl, a count other than the one given is a failure. */
static size_t take_bytes(char *bytes, G_GNUC_UNUSED size_t one, size_t count, void *data) {
  Download *download = data;

  download->received += (gint64)count;
  if (download->received > download->model->bytes)
    return 0;
  for (ssize_t done = 0, put = 0; done < (ssize_t)count; done += put) {
    put = TEMP_FAILURE_RETRY(write(download->draft, bytes + done, count - (size_t)done));
    if (put < 0) {
      download->write_errno = errno;
      return 0;
    }
  }
  g_checksum_update(download->sum, (const guchar *)bytes, (gssize)count);
  report(download);
  return count;
}

static CURLcode transfer(Download *download, const char *url, char cause[CURL_ERROR_SIZE]) {
  CURL *curl = curl_easy_init();

  curl_easy_setopt(curl, CURLOPT_URL, url);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE "/" PACKAGE_VERSION);
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)STALLED_SECONDS);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 5L * STALLED_SECONDS);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, download);

  const CURLcode outcome = curl_easy_perform(curl);

  curl_easy_cleanup(curl);
  return outcome;
}

static gboolean fill_draft(Download *download, const char *path, GError **error) {
  const GcPublished *model = download->model;
  g_autofree char *url = gc_published_url(model), *folder = gc_models_folder();
  char cause[CURL_ERROR_SIZE] = "";

  /* A disk that is too full fails now, and not after minutes. */
  if (fallocate(download->draft, FALLOC_FL_KEEP_SIZE, 0, model->bytes) != 0 && errno != EOPNOTSUPP)
    return gc_fail_on_file(error, _("Cannot write \"%s\""), path);

  const CURLcode outcome = transfer(download, url, cause);

  if ((errno = download->write_errno))
    return gc_fail_on_file(error, _("Cannot write \"%s\""), path);
  if (outcome != CURLE_OK && download->received <= model->bytes)
    return gc_fail(error, GC_ERROR_FAILED,
                   _("Cannot fetch the model: %s\nYou can also get %s by other means, and put it "
                     "into \"%s\"."),
                   *cause ? cause : curl_easy_strerror(outcome), url, folder);
  if (outcome != CURLE_OK || !g_str_equal(g_checksum_get_string(download->sum), model->sha256))
    return gc_fail(error, GC_ERROR_FAILED,
                   _("What came from %s is not the model, or is damaged. Nothing was stored."),
                   url);
  return TRUE;
}

static gboolean fetch(const GcPublished *model, gboolean prints_permille, GError **error) {
  g_autofree char *folder = gc_models_folder();
  g_autofree char *path = g_build_filename(folder, model->file_name, NULL);
  g_autofree char *owner = g_strdup_printf(GC_FETCH_PROGRAM "-%d", getpid());
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  g_auto(GcDraft) draft = gc_output_prepare(path, error) ? gc_output_open(path, error) : -1;
  Download download = {model, draft, sum, .prints_permille = prints_permille};

  return draft >= 0 && fill_draft(&download, path, error) &&
         gc_output_commit(
             draft, &(GcOutputTarget){path, .replace = TRUE, .input_mode = 0644, .scratch = owner},
             error);
}

int main(int argc, char **argv) {
  const GcPublished *model = &gc_sam_model;
  const gboolean prints_permille = argc > 1 && g_str_equal(argv[1], "--progress");
  g_autoptr(GError) error = NULL;

  gc_set_up_helper_language();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  signal(SIGXFSZ, SIG_IGN);

  g_autofree char *description = gc_published_describe(model);

  if (!prints_permille)
    printf("%s\n", description);
  fflush(stdout);
  if (!gc_published_check(model, TRUE, NULL) && !fetch(model, prints_permille, &error)) {
    fprintf(stderr, "%s\n", error->message);
    return EXIT_FAILURE;
  }

  g_autofree char *path = gc_published_find(model), *shown = gc_printable(path ? path : "");

  if (!prints_permille)
    printf(_("It is whole, in \"%s\".\n"), shown);
  return EXIT_SUCCESS;
}
