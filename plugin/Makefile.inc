# The plug-in. It links no CUDA, so it starts in milliseconds and loads on any machine.
plugin_PROGRAMS += gimp-cuda
gimp_cuda_CPPFLAGS = $(AM_CPPFLAGS) $(GIMP_CFLAGS)
gimp_cuda_LDADD = $(ENGINE_LIBS) $(GIMP_LIBS)
gimp_cuda_DEPENDENCIES = libengine.a
gimp_cuda_SOURCES = \
	plugin/drawable.c \
	plugin/drawable.h \
	plugin/filter-procedures.c \
	plugin/host.c \
	plugin/host.h \
	plugin/main.c \
	plugin/presets.c \
	plugin/presets.h \
	plugin/procedure.h \
	plugin/tiles.c \
	plugin/tiles.h

include plugin/windows.inc
