dnl GC_CHECK_CUDA finds nvcc and the static runtime. It sets have_cuda and cuda_archs, and
dnl substitutes NVCC, NVCC_ARCH_FLAGS, CUDA_CPPFLAGS and CUDA_LIBS.
AC_DEFUN([GC_CHECK_CUDA], [
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda=DIR], [use the CUDA Toolkit in DIR; --without-cuda builds the CPU back end alone])],
  [], [with_cuda=check])
AC_ARG_WITH([cuda-archs],
  [AS_HELP_STRING([--with-cuda-archs=LIST], [compute capabilities to build for, such as "75,86"; the lowest and the highest also get PTX @<:@the common cards@:>@])],
  [], [with_cuda_archs=common])
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [extra flags for nvcc, such as "-ccbin g++-12"])
AC_ARG_VAR([NVCC_LAUNCHER], [a program that runs nvcc, such as ccache])

have_cuda=no
AS_CASE([$with_cuda],
  [no], [NVCC=],
  [yes|check], [AC_PATH_PROG([NVCC], [nvcc], [],
                  [$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:/usr/local/cuda/bin:/opt/cuda/bin])],
  [NVCC=
   AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])
AS_IF([test -z "$NVCC" && test "$with_cuda" != no && test "$with_cuda" != check],
  [AC_MSG_ERROR([nvcc was not found. Name the CUDA Toolkit's folder with --with-cuda=DIR, or use --without-cuda.])])

AS_IF([test -n "$NVCC"], [
  cuda_version=`"$NVCC" --version | sed -n 's/.*release \(@<:@0-9.@:>@*\),.*/\1/p'`
  AS_VERSION_COMPARE([$cuda_version], [12.0],
    [AS_IF([test "$with_cuda" = check],
       [AC_MSG_WARN([CUDA $cuda_version is too old: 12.0 or later is needed. Building for the CPU alone.])],
       [AC_MSG_ERROR([CUDA $cuda_version is too old: 12.0 or later is needed.])])],
    [have_cuda=yes], [have_cuda=yes])])

AS_IF([test $have_cuda = yes], [
  dnl A toolkit from conda-forge brings a host compiler and C library headers that suit it.
  for gc_host_compiler in "`dirname "$NVCC"`"/*-conda-linux-gnu-g++; do
    AS_CASE([$NVCCFLAGS], [*-ccbin*], [],
      [test ! -x "$gc_host_compiler" || NVCCFLAGS="$NVCCFLAGS -ccbin $gc_host_compiler"])
  done
  gc_known=`"$NVCC" --list-gpu-code | sed 's/^sm_//' | tr '\n' ' '`
  cuda_archs=
  AS_IF([test "$with_cuda_archs" = common],
    [for gc_arch in 50 61 75 80 86 90 120; do
       AS_CASE([" $gc_known "], [*" $gc_arch "*], [cuda_archs="$cuda_archs $gc_arch"])
     done],
    [for gc_arch in `echo "$with_cuda_archs" | sed 's/sm_//g; s/\.//g; s/@<:@,;@:>@/ /g'`; do
       AS_CASE([" $gc_known "], [*" $gc_arch "*], [cuda_archs="$cuda_archs $gc_arch"],
         [AC_MSG_ERROR([CUDA $cuda_version cannot build for "$gc_arch". It knows: $gc_known])])
     done])
  AS_IF([test -z "$cuda_archs"], [AC_MSG_ERROR([--with-cuda-archs names no architecture.])])
  for gc_arch in $cuda_archs; do
    NVCC_ARCH_FLAGS="$NVCC_ARCH_FLAGS -gencode=arch=compute_$gc_arch,code=sm_$gc_arch"
  done
  dnl A cubin serves one major version only. The driver compiles the lowest PTX for the cards in the
  dnl gaps, and the highest for later ones.
  for gc_ptx in `printf '%s\n' $cuda_archs | sort -n | sed -n '1p;$p' | uniq`; do
    NVCC_ARCH_FLAGS="$NVCC_ARCH_FLAGS -gencode=arch=compute_$gc_ptx,code=compute_$gc_ptx"
  done
  dnl Every object depends on config.h, so other targets or another toolkit rebuild the kernels.
  AC_DEFINE_UNQUOTED([GC_CUDA_TARGETS], ["$cuda_version:$cuda_archs"], [The toolkit and the architectures.])

  dnl NVIDIA's, Debian's and conda's layouts differ, so ask nvcc where its own files are.
  echo '__global__ void probe() {} int main() { probe<<<1, 1>>>(); }' >conftest.cu
  gc_steps=`"$NVCC" $NVCCFLAGS --dryrun conftest.cu 2>&1`
  CUDA_CPPFLAGS=`echo "$gc_steps" | sed -n 's/^#\$ INCLUDES=//p' | tail -n 1 | tr -d '"' | sed 's/-I/-isystem /g'`
  CUDA_LIBDIRS=`echo "$gc_steps" | sed -n 's/^#\$ LIBRARIES=//p' | tail -n 1 | tr -d '"'`
  CUDA_LIBS="$CUDA_LIBDIRS -lcudart_static -ldl -lrt -lpthread"
  AC_MSG_CHECKING([whether nvcc works])
  AS_IF([gc_said=`LC_ALL=C "$NVCC" $NVCCFLAGS -arch=sm_$gc_arch -c conftest.cu -o conftest.o 2>&1`],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     printf '%s\n' "$gc_said" >&AS_MESSAGE_LOG_FD
     AS_CASE([$gc_said],
       [*"exception specification is incompatible"*],
         [gc_cause="its headers clash with this system's C library, which is newer. Another host compiler cannot help."],
       [*"unsupported GNU version"*],
         [gc_cause='the host compiler is too new for it. NVCCFLAGS="-ccbin g++-12" names an older one.'],
       [gc_cause="see config.log."])
     AC_MSG_ERROR([CUDA $cuda_version cannot compile: $gc_cause
For a compiler that works here, run "$srcdir/shipping/fetch_cuda.py 12 toolkit" and configure --with-cuda=toolkit.])])
  rm -f conftest.cu conftest.o])

AC_SUBST([NVCC_ARCH_FLAGS])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_LIBS])
AM_CONDITIONAL([HAVE_CUDA], [test $have_cuda = yes])
])
