/* The engine's face. A front end includes this, and the basic types in engine/base/. */
#pragma once

#include "engine/cpu/cores.h"
#include "engine/job/hints.h"
#include "engine/job/recipe.h"
#include "engine/job/result-size.h"
#include "engine/job/second-pictures.h"
#include "engine/kernel-text/named.h"
#include "engine/kernel-text/parse.h"
#include "engine/networks/published.h"
#include "engine/render/binning.h"
#include "engine/render/renderer.h"
#include "engine/render/workers.h"
#include "engine/selftest/selftest.h"
#include "engine/settings/presets.h"
#include "engine/tables/mask.h"
