AC_INIT([gimp-cuda], [1.0.0])
AC_CONFIG_SRCDIR([engine/api/filter.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar dist-xz no-dist-gzip -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_SYS_LARGEFILE
AC_PROG_CXX
: "${AR_FLAGS=cr}"
AC_SUBST([ARFLAGS], [$AR_FLAGS])
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.68 gio-2.0 gio-unix-2.0])
PKG_CHECK_MODULES([CAIRO], [cairo])
PKG_CHECK_MODULES([CURL], [libcurl])
PKG_CHECK_MODULES([FFTW], [fftw3])
PKG_CHECK_MODULES([ICU], [icu-i18n])
PKG_CHECK_MODULES([LCMS], [lcms2])

dnl The batch's direct route. Only gimp-cuda-direct links these.
PKG_CHECK_MODULES([CODECS], [vips >= 8.12 lcms2 libjpeg libpng libraw libtiff-4 libwebp libwebpdemux
  libwebpmux imagequant libheif >= 1.12 libavif >= 0.9.3 cfitsio OpenEXR GraphicsMagick
  exempi-2.0 libxml-2.0 zlib libdeflate])
AC_CHECK_LIB([gif], [DGifOpen], [CODECS_LIBS="$CODECS_LIBS -lgif"],
  [AC_MSG_ERROR([giflib was not found: install libgif-dev.])])
PKG_CHECK_MODULES([JXL], [libjxl >= 0.7],
  [AC_DEFINE([HAVE_JXL], [1], [Whether the direct route reads and writes JPEG XL.])],
  [AC_MSG_WARN([libjxl was not found: batches will leave JPEG XL to GIMP.])])
AM_CONDITIONAL([HAVE_JXL], [test -n "$JXL_LIBS"])

AC_ARG_WITH([gimp],
  [AS_HELP_STRING([--with-gimp=2|3], [build the plug-in for this GIMP alone @<:@each that is found@:>@; --without-gimp builds none])],
  [], [with_gimp=check])
have_gimp2=no
have_gimp3=no
AS_CASE([$with_gimp],
  [2], [have_gimp2=yes],
  [3], [have_gimp3=yes],
  [yes|check], [PKG_CHECK_EXISTS([gimp-2.0 >= 2.10], [have_gimp2=yes])
                PKG_CHECK_EXISTS([gimp-3.0], [have_gimp3=yes])],
  [no], [],
  [AC_MSG_ERROR([--with-gimp takes 2 or 3, not "$with_gimp".])])
gimp_summary=
AS_IF([test $have_gimp2 = yes],
  [PKG_CHECK_MODULES([GIMP2], [gimp-2.0 >= 2.10 gimpui-2.0 cairo gexiv2 >= 0.14])
   gimp_summary="`$PKG_CONFIG --modversion gimp-2.0` "
   PKG_CHECK_VAR([GIMP2_LIBDIR], [gimp-2.0], [gimplibdir])],
  [GIMP2_LIBDIR=/usr/lib/gimp/2.0])
GIMP3_SERIES=3.0
AS_IF([test $have_gimp3 = yes],
  [dnl gimp-3.0 brings gexiv2, whose name for pkg-config changes with its version.
   PKG_CHECK_MODULES([GIMP3], [gimp-3.0 gimpui-3.0 cairo])
   gimp_summary="$gimp_summary`$PKG_CONFIG --modversion gimp-3.0`"
   GIMP3_SERIES=`$PKG_CONFIG --modversion gimp-3.0 | cut -d. -f1,2`
   PKG_CHECK_VAR([GIMP3_LIBDIR], [gimp-3.0], [gimplibdir])],
  [GIMP3_LIBDIR=/usr/lib/gimp/3.0])
AC_SUBST([GIMP3_SERIES])
AS_IF([test -z "$gimp_summary" && test "$with_gimp" = yes],
  [AC_MSG_ERROR([GIMP's development files were not found: install libgimp-3.0-dev or libgimp2.0-dev.])])
: "${gimp_summary:=no: the plug-in needs the development files of GIMP 2.10 or 3}"
AC_DEFINE_UNQUOTED([GC_FOR_GIMP2], [`test $have_gimp2 = yes && echo 1 || echo 0`], [Whether the plug-in for GIMP 2.10 is built.])
AC_DEFINE_UNQUOTED([GC_FOR_GIMP3], [`test $have_gimp3 = yes && echo 1 || echo 0`], [Whether the plug-in for GIMP 3 is built.])
AS_IF([test $have_gimp3 = yes && test $have_gimp2 = no], [gc_series=$GIMP3_SERIES], [gc_series=2.10])
AC_DEFINE_UNQUOTED([GC_BUILT_SERIES], ["$gc_series"], [The profile in which "make install-user" puts the helper programs.])
AM_CONDITIONAL([HAVE_GIMP2], [test $have_gimp2 = yes])
AM_CONDITIONAL([HAVE_GIMP3], [test $have_gimp3 = yes])
AM_CONDITIONAL([HAVE_GIMP], [test $have_gimp2 = yes || test $have_gimp3 = yes])
AM_CONDITIONAL([ONLY_GIMP3], [test $gc_series != 2.10])

AC_ARG_WITH([gegl],
  [AS_HELP_STRING([--with-gegl=DIR], [where "make install" puts GEGL operations @<:@LIBDIR/gegl-0.4@:>@; --without-gegl builds none])],
  [], [with_gegl=check])
have_gegl=no
gegl_summary=no
AS_IF([test "$with_gegl" != no], [PKG_CHECK_EXISTS([gegl-0.4 >= 0.4.22], [have_gegl=yes])])
AS_IF([test $have_gegl = yes || { test "$with_gegl" != no && test "$with_gegl" != check; }],
  [PKG_CHECK_MODULES([GEGL], [gegl-0.4 >= 0.4.22])
   gegl_summary=`$PKG_CONFIG --modversion gegl-0.4`
   PKG_CHECK_VAR([GEGL_PLUGINSDIR], [gegl-0.4], [pluginsdir])
   AC_DEFINE_UNQUOTED([GC_GEGL_PLUGINSDIR], ["$GEGL_PLUGINSDIR"], [Where GEGL looks for operations. Defined if ours are built.])])
AS_CASE([$with_gegl], [/*], [gegldir=$with_gegl], [gegldir='${libdir}/gegl-0.4'])
AC_SUBST([gegldir])
AM_CONDITIONAL([HAVE_GEGL], [test $have_gegl = yes])

dnl Warnings in other people's headers are not ours to mend.
m4_foreach_w([gc_library], [GLIB CAIRO CURL LCMS CODECS GIMP2 GIMP3 GEGL],
  [gc_library[]_CFLAGS=`echo " $gc_library[]_CFLAGS" | sed 's/ -I/ -isystem /g'`
])

AC_PATH_PROG([MSGFMT], [msgfmt])
AS_IF([test -z "$MSGFMT"], [AC_MSG_ERROR([msgfmt was not found: install gettext.])])
AC_DEFINE([GETTEXT_PACKAGE], [PACKAGE], [The translation domain.])

AC_ARG_VAR([PYTHON], [a Python 3 with NumPy, SciPy and pytest, for the tests])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin:$PATH])

dnl The CPU back end is compiled twice, and the loader picks the copy that the processor can run.
AC_MSG_CHECKING([for run-time choice of vector code])
vector_code=none
for gc_target in arch=x86-64-v3 avx2; do
  AC_LINK_IFELSE([AC_LANG_PROGRAM(
      [[__attribute__((target_clones("$gc_target", "default"))) static int f(int x) { return x; }]],
      [[return f(0);]])],
    [vector_code=$gc_target
     AC_DEFINE_UNQUOTED([GC_VECTOR_TARGET], ["$gc_target"], [The faster target of target_clones.])
     break])
done
AC_MSG_RESULT([$vector_code])

dnl What lets loops with selections be vectorised at -O2. None of it changes a result.
for gc_flag in -ftree-vectorize -fvect-cost-model=dynamic -funswitch-loops -fno-trapping-math -fno-math-errno; do
  gc_saved_CFLAGS=$CFLAGS
  CFLAGS="$CFLAGS -Werror $gc_flag"
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [VECTOR_CFLAGS="$VECTOR_CFLAGS $gc_flag"])
  CFLAGS=$gc_saved_CFLAGS
done
AC_SUBST([VECTOR_CFLAGS])

GC_CHECK_CUDA
AS_IF([test $have_cuda = yes], [AC_DEFINE([HAVE_CUDA], [1], [Whether the worker is built.])])

AC_ARG_ENABLE([unified-memory],
  [AS_HELP_STRING([--disable-unified-memory], [leave out all use of cudaMallocManaged])],
  [], [enable_unified_memory=yes])
memory_modes=explicit
AS_IF([test "$enable_unified_memory" != no],
  [memory_modes="unified explicit"
   AC_DEFINE([HAVE_UNIFIED_MEMORY], [1], [Whether the unified memory mode is built.])])
AM_CONDITIONAL([HAVE_UNIFIED_MEMORY], [test "$enable_unified_memory" != no])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
WARNINGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes],
  [WARNINGS="$WARNINGS -Werror"
   NVCC_WARNINGS="--Werror=all-warnings -Xcompiler=-Werror"])
AC_SUBST([WARNINGS])
AC_SUBST([NVCC_WARNINGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test $have_cuda = yes],
  [cuda_summary="$cuda_version ($NVCC)
  Architectures: $cuda_archs, and PTX for later cards
  Memory modes:   $memory_modes"],
  [cuda_summary="no: every filter will run on the CPU"])
eval "gc_libdir=\"$libdir\""
eval "gc_libdir=\"$gc_libdir\""
AS_IF([test $have_gimp3 = yes && test "$gc_libdir/gimp/3.0" != "$GIMP3_LIBDIR"],
  [gc_prefix_note=" (for make install; GIMP itself looks in $GIMP3_LIBDIR/plug-ins)"],
  [test $have_gimp2 = yes && test "$gc_libdir/gimp/2.0" != "$GIMP2_LIBDIR"],
  [gc_prefix_note=" (for make install; GIMP itself looks in $GIMP2_LIBDIR/plug-ins)"])
cat <<SUMMARY

$PACKAGE_STRING
  GIMP:           $gimp_summary
  GEGL:           $gegl_summary
  CUDA:           $cuda_summary
  CPU vectors:    $vector_code
  Prefix:         $prefix$gc_prefix_note

Next: make && make install-user
SUMMARY
