#include "plugin/ui/preview/preview-runner.h"

#include "plugin/common/host.h"
#include "plugin/ui/preview/magnified.h"
#include "plugin/ui/preview/preview-copy.h"
#include "plugin/ui/preview/snapshot.h"

#include <gio/gio.h>
#include <string.h>

/* GIMP does not signal a removed layer, so poll. A quick request shows no progress bar. */
enum { WATCH_MS = 500, QUIET_US = 150000, PROGRESS_UNIT = 1000 };

/* The layer at one time, with the engine that caches its measurements. Shared by the runner
 * and a request, and freed on the main thread. */
typedef struct {
  GcSnapshot *snapshot;
  GcEngine *engine;
  unsigned components;
  GcRenderer *renderer; /* used only by requests */
  guint recipe_number;  /* of the renderer's recipe */

  GcPreviewCopy *before_copy; /* NULL if the layer has no live filters */
  GcPreviewCopy *after_copy;  /* NULL unless GIMP must render the result */
  guint copy_number;          /* of the recipe applied to after_copy, or 0 */
} Scene;

typedef struct {
  Scene *scene;
  GcMagnified magnified;
  GcViewport view;
  GcRecipe *recipe; /* NULL in a request for the unfiltered layer */
  guint recipe_number;
  const GcFrame *before; /* the runner's, replaced only between requests */
  gint64 started;
  int cancelled, progress; /* atomic */
  GcFrame *frame;
  GcRecipe *chosen;
  GError *error;
} Request;

struct GcRunner {
  GcObject item;
  GcRunnerClient client;
  Scene *scene;
  GcMagnified magnified; /* without an original, unless OK makes a new image */
  GcViewport view;
  GcRecipe *recipe;
  gboolean live;       /* OK will add the recipe as a live filter */
  guint recipe_number; /* counts the recipes that have been set */
  GcFrame *before;
  gboolean before_is_due, after_is_due, stopped;
  Request *request;
  guint watch;
};

static unsigned active_components(GcObject item) {
  static const GimpChannelType rgba[] = {GIMP_CHANNEL_RED, GIMP_CHANNEL_GREEN, GIMP_CHANNEL_BLUE,
                                         GIMP_CHANNEL_ALPHA};

  if (!gimp_item_is_layer(item))
    return GC_ALL_COMPONENTS;

  GcObject image = gimp_item_get_image(item);
  unsigned components = 0;

  if (gimp_drawable_is_gray(item)) /* GIMP will not say whether its alpha is active */
    components = gimp_image_get_component_active(image, GIMP_CHANNEL_GRAY) ? GC_ALL_COMPONENTS
                                                                           : GC_ALPHA_COMPONENT;
  else
    for (unsigned c = 0; c < 4; c++)
      components |= gimp_image_get_component_active(image, rgba[c]) ? 1u << c : 0;
  return gimp_layer_get_lock_alpha(item) ? components & ~GC_ALPHA_COMPONENT : components;
}

static Scene *scene_new(GcObject item, gboolean for_writing, gboolean makes_image, GError **error) {
  g_autoptr(GcDrawable) drawable = gc_drawable_open(item, for_writing && !makes_image, error);
  g_autoptr(GcEngine) engine = drawable ? gc_host_engine(error) : NULL;
  GcPreviewCopy *before_copy = NULL;

  if (!engine)
    return NULL;
  if (gc_has_live_filters(item) && !(before_copy = gc_preview_copy_new(item, NULL, error)))
    return NULL;

  Scene *scene = g_rc_box_new(Scene);
  *scene = (Scene){.snapshot = gc_snapshot_new(g_steal_pointer(&drawable)),
                   .engine = g_steal_pointer(&engine),
                   .components = makes_image ? GC_ALL_COMPONENTS : active_components(item),
                   .before_copy = before_copy};
  return scene;
}

/* The layer as the canvas shows it. */
static GcSource *shown_source(const Scene *scene) {
  return scene->before_copy ? gc_preview_copy_source(scene->before_copy)
                            : gc_snapshot_source(scene->snapshot);
}

static void scene_clear(gpointer data) {
  Scene *scene = data;

  gc_renderer_free(scene->renderer);
  gc_engine_free(scene->engine);
  gc_snapshot_free(scene->snapshot);
  gc_preview_copy_free(scene->before_copy);
  gc_preview_copy_free(scene->after_copy);
}

static void request_free(Request *request) {
  g_rc_box_release_full(request->scene, scene_clear);
  g_clear_pointer(&request->recipe, g_ptr_array_unref);
  g_clear_pointer(&request->chosen, g_ptr_array_unref);
  gc_frame_free(request->frame);
  g_clear_error(&request->error);
  g_free(request);
}

static gboolean report(double fraction, gpointer data) {
  Request *request = data;

  g_atomic_int_set(&request->progress, (int)(fraction * PROGRESS_UNIT));
  return !g_atomic_int_get(&request->cancelled);
}

static GcFrame *render_copy(Request *request, const GcProgress *progress) {
  Scene *scene = request->scene;

  if (scene->copy_number != request->recipe_number &&
      !gc_preview_copy_merge(scene->after_copy, scene->renderer, progress, &request->error))
    return NULL;
  scene->copy_number = request->recipe_number;
  return gc_render_before(gc_preview_copy_source(scene->after_copy), request->before->view,
                          progress, &request->error);
}

/* Panning renders again with what the last request prepared. */
static GcFrame *render_after(Request *request, GcSource *source, const GcProgress *progress) {
  Scene *scene = request->scene;
  GcMagnified unselected;

  if (!scene->renderer || scene->recipe_number != request->recipe_number) {
    gc_renderer_free(scene->renderer);
    scene->renderer = gc_renderer_new(scene->engine, request->recipe, source, &request->error);
    scene->recipe_number = request->recipe_number;
  }
  if (!scene->renderer)
    return NULL;
  if (request->magnified.original) {
    source = &request->magnified.source;
  } else if (gc_recipe_reads_selection(request->recipe)) {
    unselected = gc_magnified(source, source->width, source->height);
    source = &unselected.source;
  }

  GcFrame *frame = scene->after_copy ? render_copy(request, progress)
                                     : gc_render_after(scene->renderer, source, scene->components,
                                                       request->before, progress, &request->error);

  request->chosen = gc_renderer_chosen(scene->renderer);
  return frame;
}

static void run_request(GTask *task, G_GNUC_UNUSED gpointer object, gpointer data,
                        G_GNUC_UNUSED GCancellable *cancellable) {
  Request *request = data;
  GcSource *original = request->magnified.original;
  GcSource *source = original ? original : gc_snapshot_source(request->scene->snapshot);
  GcSource *shown = original ? &request->magnified.source : shown_source(request->scene);
  GcProgress progress = {report, request};

  if (!request->recipe)
    request->frame = gc_render_before(shown, request->view, &progress, &request->error);
  else if (!request->error)
    request->frame = render_after(request, source, &progress);
  g_task_return_boolean(task, TRUE);
}

static void deliver(GcRunner *runner, Request *request) {
  if (request->recipe) {
    runner->after_is_due = FALSE;
    runner->client.after(request->frame, request->error,
                         gc_engine_fallback_reason(request->scene->engine), runner->client.data);
    if (request->chosen)
      runner->client.chosen(request->chosen, runner->client.data);
    return;
  }
  gc_frame_free(runner->before);
  runner->before = g_steal_pointer(&request->frame);
  runner->before_is_due = memcmp(&request->view, &runner->view, sizeof(GcViewport)) != 0;
  runner->client.before(runner->before, runner->client.data);
}

static void start_next(GcRunner *runner);

static void finish(G_GNUC_UNUSED GObject *object, G_GNUC_UNUSED GAsyncResult *result,
                   gpointer data) {
  GcRunner *runner = data;
  Request *request = runner->request;

  if (!g_atomic_int_get(&request->cancelled)) {
    if (gc_snapshot_is_valid(request->scene->snapshot))
      deliver(runner, request);
    else
      gc_runner_refresh(runner);
  }
  g_clear_pointer(&runner->request, request_free);
  start_next(runner);
}

/* Each recipe that GIMP must render gets a new copy. A live filter sees only the bounds of a
 * selection, which the engine alone would not show. */
static void prepare_after_copy(const GcRunner *runner, GError **error) {
  Scene *scene = runner->scene;
  gboolean has_selection = gc_snapshot_source(scene->snapshot)->read_mask != NULL;

  if (scene->copy_number == runner->recipe_number)
    return;
  g_clear_pointer(&scene->after_copy, gc_preview_copy_free);
  if (!(scene->before_copy || (runner->live && has_selection)) ||
      !gc_snapshot_is_valid(scene->snapshot))
    return;
  scene->after_copy = gc_preview_copy_new(runner->item, runner->recipe, error);
  if (scene->after_copy && runner->live &&
      gc_preview_copy_append(scene->after_copy, runner->recipe, error))
    scene->copy_number = runner->recipe_number;
}

static void start_next(GcRunner *runner) {
  gboolean filter = !runner->before_is_due;

  if (runner->request || runner->stopped || runner->view.area.w <= 0 || runner->view.area.h <= 0 ||
      (filter && !(runner->after_is_due && runner->recipe)))
    return;

  g_autoptr(GTask) task = g_task_new(NULL, NULL, finish, runner);
  runner->request = g_new(Request, 1);
  *runner->request = (Request){.scene = g_rc_box_acquire(runner->scene),
                               .magnified = runner->magnified,
                               .view = runner->view,
                               .recipe = filter ? gc_recipe_copy(runner->recipe) : NULL,
                               .recipe_number = runner->recipe_number,
                               .before = runner->before,
                               .started = g_get_monotonic_time()};
  if (filter && !runner->magnified.original)
    prepare_after_copy(runner, &runner->request->error);
  g_task_set_task_data(task, runner->request, NULL);
  g_task_run_in_thread(task, run_request);
}

/* Unless @all, a request for the unfiltered layer goes on, so that a drag shows pixels. */
static void cancel(const GcRunner *runner, gboolean all) {
  if (runner->request && (all || runner->request->recipe))
    g_atomic_int_set(&runner->request->cancelled, TRUE);
}

static void abandon_scene(const GcRunner *runner) {
  cancel(runner, TRUE);
  gc_snapshot_abandon(runner->scene->snapshot);
}

static gboolean watch(gpointer data) {
  GcRunner *runner = data;

  if (!runner->stopped && !gc_snapshot_is_valid(runner->scene->snapshot))
    gc_runner_refresh(runner);
  return G_SOURCE_CONTINUE;
}

/* Takes the size from the layer and the recipe, and returns whether that has changed it. */
static gboolean magnify(GcRunner *runner) {
  GcSource *layer = shown_source(runner->scene);
  const GcSource old = runner->magnified.source;
  int width = layer->width, height = layer->height;

  if (runner->recipe)
    gc_recipe_result_size(runner->recipe, &width, &height, NULL);
  else if (old.width > 0)
    width = old.width, height = old.height;
  runner->magnified = gc_magnified(layer, width, height);
  return width != old.width || height != old.height;
}

/* A layer that has shrunk out of view still needs a frame, to make the client look again. */
static void start_afresh(GcRunner *runner) {
  const GcSource *source = gc_runner_get_source(runner);
  GcRect area = gc_rect_intersect(runner->view.area, (GcRect){0, 0, source->width, source->height});

  runner->view.area = area.w > 0 && area.h > 0 ? area : (GcRect){0, 0, 1, 1};
  runner->view.shrink = MAX(runner->view.shrink, 1);
  runner->before_is_due = runner->after_is_due = TRUE;
}

GcRunner *gc_runner_new(GcObject item, gboolean makes_image, GcRunnerClient client,
                        GError **error) {
  Scene *scene = scene_new(item, TRUE, makes_image, error);

  if (!scene)
    return NULL;

  GcRunner *runner = g_new(GcRunner, 1);
  *runner = (GcRunner){.item = item,
                       .client = client,
                       .scene = scene,
                       .watch = g_timeout_add(WATCH_MS, watch, runner)};
  if (makes_image)
    magnify(runner);
  return runner;
}

void gc_runner_free(GcRunner *runner) {
  runner->stopped = TRUE;
  g_source_remove(runner->watch);
  abandon_scene(runner);
  while (runner->request)
    g_main_context_iteration(NULL, TRUE);
  g_rc_box_release_full(runner->scene, scene_clear);
  g_clear_pointer(&runner->recipe, g_ptr_array_unref);
  gc_frame_free(runner->before);
  g_free(runner);
}

void gc_runner_set_view(GcRunner *runner, GcViewport view) {
  if (memcmp(&view, &runner->view, sizeof view) == 0)
    return;
  cancel(runner, view.shrink != runner->view.shrink);
  runner->view = view;
  runner->before_is_due = runner->after_is_due = TRUE;
  start_next(runner);
}

void gc_runner_set_recipe(GcRunner *runner, const GcRecipe *recipe, gboolean live) {
  cancel(runner, FALSE);
  runner->live = live;
  g_clear_pointer(&runner->recipe, g_ptr_array_unref);
  runner->recipe = recipe ? gc_recipe_copy(recipe) : NULL;
  runner->recipe_number++;
  if (runner->magnified.original && magnify(runner)) {
    cancel(runner, TRUE);
    start_afresh(runner);
  }
  runner->after_is_due = TRUE;
  start_next(runner);
}

void gc_runner_refresh(GcRunner *runner) {
  if (runner->stopped)
    return;

  g_autoptr(GError) error = NULL;
  Scene *scene = scene_new(runner->item, FALSE, runner->magnified.original != NULL, &error);

  abandon_scene(runner);
  if (!scene) {
    runner->stopped = TRUE;
    runner->client.lost(error, runner->client.data);
    return;
  }
  g_rc_box_release_full(runner->scene, scene_clear);
  runner->scene = scene;
  if (runner->magnified.original)
    magnify(runner);
  start_afresh(runner);
  start_next(runner);
}

const GcSource *gc_runner_get_source(const GcRunner *runner) {
  return runner->magnified.original ? &runner->magnified.source
                                    : gc_snapshot_source(runner->scene->snapshot);
}

double gc_runner_get_progress(const GcRunner *runner) {
  if (!runner->request || g_get_monotonic_time() - runner->request->started < QUIET_US)
    return -1;
  return (double)g_atomic_int_get(&runner->request->progress) / PROGRESS_UNIT;
}
