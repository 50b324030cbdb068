/* After config.h, this makes it what --disable-unified-memory would have. */
#undef HAVE_UNIFIED_MEMORY
