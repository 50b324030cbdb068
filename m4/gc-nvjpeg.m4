dnl GC_CHECK_NVJPEG looks for nvJPEG's header, after GC_CHECK_CUDA. It sets have_nvjpeg, and adds to
dnl CUDA_CPPFLAGS. The library itself is loaded at run time, and need not be there.
AC_DEFUN([GC_CHECK_NVJPEG], [
AC_ARG_WITH([nvjpeg],
  [AS_HELP_STRING([--with-nvjpeg=DIR], [use the nvJPEG in DIR/include and DIR/lib, not the Toolkit's; --without-nvjpeg leaves JPEG to the CPU])],
  [], [with_nvjpeg=check])

have_nvjpeg=no
AS_IF([test $have_cuda = yes && test "$with_nvjpeg" != no], [
  gc_nvjpeg_libdir=`echo " $CUDA_LIBDIRS" | sed 's/.* -L//; s/ *$//'`
  AS_CASE([$with_nvjpeg], [yes|check], [],
    [CUDA_CPPFLAGS="-isystem $with_nvjpeg/include $CUDA_CPPFLAGS"
     gc_nvjpeg_libdir=$with_nvjpeg/lib])
  gc_saved=$CPPFLAGS
  CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS"
  AC_CHECK_HEADER([nvjpeg.h], [have_nvjpeg=yes
    AC_DEFINE_UNQUOTED([GC_NVJPEG_LIBDIR], ["$gc_nvjpeg_libdir"], [Where nvJPEG is looked for first.])])
  CPPFLAGS=$gc_saved])
AS_IF([test $have_nvjpeg = no && test "$with_nvjpeg" != no && test "$with_nvjpeg" != check],
  [AC_MSG_ERROR([nvjpeg.h or the CUDA Toolkit was not found. Install libnvjpeg-dev, or leave out --with-nvjpeg.])])
AM_CONDITIONAL([HAVE_NVJPEG], [test $have_nvjpeg = yes])
])
