# ICC profiles, for the plug-ins and the batch.
noinst_LIBRARIES += libicc.a
libicc_a_CFLAGS = $(AM_CFLAGS) $(LCMS_CFLAGS)
libicc_a_SOURCES = \
	icc/profiles.c \
	icc/profiles.h \
	icc/recurve.c \
	icc/recurve.h
