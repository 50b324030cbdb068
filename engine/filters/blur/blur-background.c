#include "engine/filters/blur/aperture.h"
#include "engine/filters/blur/lens-map.h"

enum { SUBJECT = GC_LENS_HIGHLIGHTS + 1, MAP };

static const GcParam params[] = {
    GC_LENS_PARAMS("25"),
    [SUBJECT] = {.name = "subject",
                 .label = N_("Subject"),
                 .help = N_("A picture of the same size, which is white where to stay sharp"),
                 .type = GC_PARAM_TABLE,
                 .default_text = GC_FIELD_SELECTION,
                 .reader = &gc_mask_reader,
                 .required = TRUE,
                 .only_if = "map="},
    [MAP] = GC_LENS_MAP_PARAM,
    GC_OPACITY_PARAM,
};

static gboolean works_in_linear(G_GNUC_UNUSED const GcStep *step) {
  return TRUE;
}

static void prepare(GcStage *stage) {
  stage->linear = true;
  if (gc_stage_value(stage, MAP)->set)
    gc_lens_map_prepare(stage, MAP, GC_MAP_OF_RADII);
  else
    gc_lens_map_prepare(stage, SUBJECT, GC_MAP_OF_SUBJECT);
}

const GcFilter gc_blur_background_filter = {
    .name = "blur-background",
    .label = N_("Blur _Background..."),
    .category = GC_CATEGORY_BLUR,
    .blurb = N_("Blur all but the selection, as a lens would"),
    .help = "Use it to make a portrait's subject stand out, as a wide aperture does.\n\n"

            "It is [`lens-blur`](#lens-blur), in linear light, of all that is not the `subject`. "
            "The subject counts for nothing in that blur, so it has no halo. Where its picture is "
            "grey, as on hair, the result is a mix of sharp and blurred. With a `map` it is "
            "`lens-blur` with that map instead. [Objects](objects.md#blur-background) has more.",
    .example = "blur-background radius=8 subject=subject.png",
    GC_PARAMS(params),
    .n_positional = 7,
    .check = gc_aperture_check,
    .works_in_linear = works_in_linear,
    .prepare = prepare,
    .apply = gc_lens_map_apply,
};
