# The plug-in. It links neither CUDA nor GTK, so it starts in milliseconds and loads on any machine.
plugin_PROGRAMS += gimp-cuda
gimp_cuda_CPPFLAGS = $(AM_CPPFLAGS) $(GIMP_CFLAGS)
# The module of windows calls back into it, and into any part of the engine.
gimp_cuda_LDFLAGS = -rdynamic -Wl,--as-needed,--whole-archive,libengine.a,--no-whole-archive
gimp_cuda_LDADD = $(ENGINE_LIBS) $(GIMP_LIBS) -ldl
gimp_cuda_DEPENDENCIES = libengine.a
gimp_cuda_SOURCES = \
	plugin/drawable.c \
	plugin/drawable.h \
	plugin/filter-procedures.c \
	plugin/histogram/export.c \
	plugin/histogram/export.h \
	plugin/histogram/figure.c \
	plugin/histogram/figure.h \
	plugin/histogram/plot.c \
	plugin/histogram/plot.h \
	plugin/histogram/procedures.c \
	plugin/histogram/state.c \
	plugin/histogram/state.h \
	plugin/host.c \
	plugin/host.h \
	plugin/icons.c \
	plugin/icons.h \
	plugin/info-procedure.c \
	plugin/last-values.c \
	plugin/last-values.h \
	plugin/main.c \
	plugin/pipe.c \
	plugin/pipe.h \
	plugin/presets.c \
	plugin/presets.h \
	plugin/procedure.h \
	plugin/tiles.c \
	plugin/tiles.h \
	plugin/windows.c \
	plugin/windows.h
