# The engine: all that every front end shares. It knows no GIMP, GEGL or GTK type.
#
# The worker links this archive too. It never refers to cpu/fft.c, so the linker leaves FFTW out.
noinst_LIBRARIES += libengine.a
libengine_a_CFLAGS = $(AM_CFLAGS) $(VECTOR_CFLAGS) $(FFTW_CFLAGS)

libengine_a_SOURCES = \
	engine/base/readers.h \
	engine/engine.h \
	engine/job/result-size.h \
	engine/render/workers.h \
	engine/api/filter.c \
	engine/api/filter.h \
	engine/api/run.c \
	engine/api/run.h \
	engine/api/stage.c \
	engine/api/stage.h \
	engine/api/step.c \
	engine/api/step.h \
	engine/base/asset.c \
	engine/base/asset.h \
	engine/base/error.c \
	engine/base/error.h \
	engine/base/file.c \
	engine/base/file.h \
	engine/base/format.h \
	engine/base/geometry.c \
	engine/base/geometry.h \
	engine/base/histogram.c \
	engine/base/histogram.h \
	engine/base/kernel.c \
	engine/base/kernel.h \
	engine/base/memory.c \
	engine/base/memory.h \
	engine/base/pixel.h \
	engine/base/profile.c \
	engine/base/profile.h \
	engine/base/socket.c \
	engine/base/socket.h \
	engine/base/source.c \
	engine/base/source.h \
	engine/base/space.c \
	engine/base/space.h \
	engine/base/text.c \
	engine/base/text.h \
	engine/base/timing.c \
	engine/base/timing.h \
	engine/base/vec.cuh \
	engine/base/vectorised.h \
	engine/base/view.h \
	engine/cpu/convolution.c \
	engine/cpu/counts.c \
	engine/cpu/cores.h \
	engine/cpu/cpu.h \
	engine/cpu/fft.c \
	engine/cpu/matrices.c \
	engine/cpu/network.c \
	engine/cpu/points.c \
	engine/cpu/resample.c \
	engine/cpu/rows.c \
	engine/cpu/threads.c \
	engine/cpu/weighting.c \
	engine/cpu/weighting.h \
	engine/job/chain.c \
	engine/job/chain.h \
	engine/job/hints.c \
	engine/job/hints.h \
	engine/wire/jpeg.c \
	engine/wire/jpeg.h \
	engine/settings/memory-mode.c \
	engine/settings/memory-mode.h \
	engine/job/plan.c \
	engine/job/plan.h \
	engine/job/recipe.c \
	engine/job/recipe.h \
	engine/job/second-pictures.c \
	engine/job/second-pictures.h \
	engine/wire/request.c \
	engine/wire/request.h \
	engine/settings/settings.c \
	engine/settings/settings.h \
	engine/selftest/trials.c \
	engine/selftest/trials.h \
	engine/settings/verdict.c \
	engine/settings/verdict.h \
	engine/wire/wire.c \
	engine/wire/wire.h \
	engine/kernel-text/brackets.c \
	engine/kernel-text/detect.c \
	engine/kernel-text/detect.h \
	engine/kernel-text/forms.h \
	engine/kernel-text/grid.c \
	engine/kernel-text/grid.h \
	engine/kernel-text/headed.c \
	engine/kernel-text/named.c \
	engine/kernel-text/named.h \
	engine/kernel-text/object.c \
	engine/kernel-text/parse.c \
	engine/kernel-text/parse.h \
	engine/kernel-text/scan.c \
	engine/kernel-text/scan.h \
	engine/kernel-text/table.c \
	engine/kernel-text/titles.c \
	engine/networks/matrices.h \
	engine/networks/published.c \
	engine/networks/published.h \
	engine/networks/safetensors.c \
	engine/networks/safetensors.h \
	engine/networks/models.c \
	engine/networks/models.h \
	engine/networks/network.c \
	engine/networks/network.h \
	engine/parts/convolution.c \
	engine/parts/convolution.h \
	engine/parts/counts.c \
	engine/parts/counts.h \
	engine/parts/gaussian.c \
	engine/parts/gaussian.h \
	engine/parts/levels.c \
	engine/parts/levels.h \
	engine/parts/loop.h \
	engine/parts/map.c \
	engine/parts/map.h \
	engine/parts/points.h \
	engine/render/backend.h \
	engine/render/binning.c \
	engine/render/binning.h \
	engine/render/card-jpeg.c \
	engine/render/card-jpeg.h \
	engine/render/cpu-backend.c \
	engine/render/cpu-backend.h \
	engine/render/dispatcher.c \
	engine/render/dispatcher.h \
	engine/render/renderer.c \
	engine/render/renderer.h \
	engine/render/link.c \
	engine/render/link.h \
	engine/render/measure.c \
	engine/render/measure.h \
	engine/render/overview.c \
	engine/render/overview.h \
	engine/render/pass.c \
	engine/render/pass.h \
	engine/settings/presets.c \
	engine/settings/presets.h \
	engine/render/range.c \
	engine/render/range.h \
	engine/render/remote.c \
	engine/render/remote.h \
	engine/selftest/selftest.c \
	engine/selftest/selftest.h \
	engine/render/status.c \
	engine/render/status.h \
	engine/tables/cube.c \
	engine/tables/cube.h \
	engine/tables/curves.c \
	engine/tables/curves.h \
	engine/tables/curves-file.c \
	engine/tables/lut.c \
	engine/tables/lut.h \
	engine/tables/mark.c \
	engine/tables/mark.h \
	engine/tables/mask.c \
	engine/tables/mask.h \
	engine/tables/psf.c \
	engine/tables/psf.h \
	engine/tables/reference.c \
	engine/tables/reference.h

# Filters are found, not listed.
FILTER_FILES = $(patsubst $(srcdir)/%,%,$(sort $(wildcard $(srcdir)/engine/filters/*.[ch] $(srcdir)/engine/filters/*/*.[ch])))
FILTER_OBJECTS = $(patsubst %.c,%.o,$(filter %.c,$(FILTER_FILES)))
libengine_a_LIBADD = $(FILTER_OBJECTS) engine/networks/weights.o
libengine_a_DEPENDENCIES = $(libengine_a_LIBADD)

MODELS = models/denoise.safetensors models/upscale.safetensors
engine/networks/weights.o: engine/networks/weights.S $(MODELS)
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)CCACHE_DISABLE=1 $(CC) -Wa,-I$(srcdir) -c $< -o $@

$(FILTER_OBJECTS): %.o: %.c config.h
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(COMPILE) $(VECTOR_CFLAGS) -MMD -MP -c $< -o $@

generated/maps.h: MACROS = MAP POINT
generated/loops.h: MACROS = LOOP
generated/maps.h generated/loops.h: engine/list-functions.sh $(filter %.h,$(FILTER_FILES))
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SHELL) $(srcdir)/engine/list-functions.sh $(srcdir) $(MACROS) >$@.new && mv $@.new $@
engine/filters/maps.o: generated/maps.h
engine/filters/loops.o: generated/loops.h

-include $(FILTER_OBJECTS:.o=.d)
BUILT_SOURCES += generated/maps.h generated/loops.h
CLEANFILES += generated/maps.h generated/loops.h $(libengine_a_LIBADD) $(FILTER_OBJECTS:.o=.d)
EXTRA_DIST += engine/list-functions.sh $(FILTER_FILES) engine/networks/weights.S $(MODELS)
