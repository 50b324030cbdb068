/* Asks whether to fetch a model, and shows the download. */
#pragma once

#include "engine/engine.h"

/* Returns at once if @model is there and whole. Otherwise FALSE is a cancel. */
gboolean gc_model_dialog_run(const GcPublished *model);
