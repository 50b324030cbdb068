# Reading the files that users name. The engine calls it: see engine/base/readers.h.
noinst_LIBRARIES += libreaders.a libnoreaders.a
libreaders_a_CFLAGS = $(AM_CFLAGS) $(ICU_CFLAGS)
libreaders_a_SOURCES = readers/picture.c readers/picture.h readers/text.c
libnoreaders_a_SOURCES = readers/none.c

# The engine and its readers call each other, so the engine is named twice.
ENGINE_LIBS = libengine.a libreaders.a libengine.a $(ICU_LIBS) $(FFTW_LIBS) $(GLIB_LIBS) -lm
ENGINE_WITHOUT_READERS = libengine.a libnoreaders.a libengine.a
