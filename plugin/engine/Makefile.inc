# The engine, the filters and the CPU back end: all that knows no GIMP type.
#
# The worker links this archive too. It never refers to the CPU back end, so the linker leaves that
# out, and FFTW with it.
include plugin/engine/kernel-sources.inc

noinst_LIBRARIES += libengine.a
libengine_a_CFLAGS = $(AM_CFLAGS) $(VECTOR_CFLAGS) $(FFTW_CFLAGS)
ENGINE_LIBS = libengine.a $(FFTW_LIBS) $(GLIB_LIBS) -lm

libengine_a_SOURCES = $(KERNEL_PARSE_SOURCES) \
	plugin/cpu/backend.c \
	plugin/cpu/backend.h \
	plugin/cpu/convolve.c \
	plugin/cpu/cpu.h \
	plugin/cpu/fft.c \
	plugin/cpu/mixing.c \
	plugin/cpu/mixing.h \
	plugin/cpu/resample.c \
	plugin/cpu/rows.c \
	plugin/cpu/tally.c \
	plugin/cpu/threads.c \
	plugin/engine/backend.h \
	plugin/engine/chain.c \
	plugin/engine/chain.h \
	plugin/engine/engine.c \
	plugin/engine/engine.h \
	plugin/engine/error.c \
	plugin/engine/error.h \
	plugin/engine/filter.h \
	plugin/engine/format.h \
	plugin/engine/geometry.c \
	plugin/engine/geometry.h \
	plugin/engine/histogram.h \
	plugin/engine/kernel-parse.h \
	plugin/engine/kernel.c \
	plugin/engine/kernel.h \
	plugin/engine/link.c \
	plugin/engine/link.h \
	plugin/engine/pass.c \
	plugin/engine/pass.h \
	plugin/engine/pixel.h \
	plugin/engine/plan.c \
	plugin/engine/plan.h \
	plugin/engine/recipe.c \
	plugin/engine/recipe.h \
	plugin/engine/remote.c \
	plugin/engine/remote.h \
	plugin/engine/request.c \
	plugin/engine/request.h \
	plugin/engine/run.c \
	plugin/engine/run.h \
	plugin/engine/selftest.c \
	plugin/engine/selftest.h \
	plugin/engine/settings.c \
	plugin/engine/settings.h \
	plugin/engine/source.c \
	plugin/engine/source.h \
	plugin/engine/stage.h \
	plugin/engine/step.c \
	plugin/engine/step.h \
	plugin/engine/text.c \
	plugin/engine/text.h \
	plugin/engine/timing.c \
	plugin/engine/timing.h \
	plugin/engine/view.h \
	plugin/engine/wire.c \
	plugin/engine/wire.h \
	plugin/parts/convolution.c \
	plugin/parts/convolution.h \
	plugin/parts/gaussian.c \
	plugin/parts/gaussian.h \
	plugin/parts/levels.c \
	plugin/parts/levels.h \
	plugin/parts/map.h \
	plugin/parts/tally.c \
	plugin/parts/tally.h

libengine_a_SOURCES += \
	plugin/filters/clahe.c \
	plugin/filters/clahe.h \
	plugin/filters/color-matrix.c \
	plugin/filters/color-matrix.h \
	plugin/filters/common.c \
	plugin/filters/common.h \
	plugin/filters/convolve.c \
	plugin/filters/deconvolve.c \
	plugin/filters/deconvolve.h \
	plugin/filters/denoise.c \
	plugin/filters/denoise.h \
	plugin/filters/desaturate.c \
	plugin/filters/desaturate.h \
	plugin/filters/equalize.c \
	plugin/filters/equalize.h \
	plugin/filters/gaussian-blur.c \
	plugin/filters/histogram.c \
	plugin/filters/lens-blur.c \
	plugin/filters/lens-blur.h \
	plugin/filters/list.h \
	plugin/filters/median.c \
	plugin/filters/median.h \
	plugin/filters/motion-blur.c \
	plugin/filters/motion-blur.h \
	plugin/filters/registry.c \
	plugin/filters/stretch.c \
	plugin/filters/stretch.h \
	plugin/filters/surface-blur.c \
	plugin/filters/surface-blur.h \
	plugin/filters/unsharp-mask.c \
	plugin/filters/unsharp-mask.h
