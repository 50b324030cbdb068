#!/bin/bash
# From a fresh Debian or Ubuntu machine to a working plug-in, in one command.
set -euo pipefail

usage() {
  cat <<'USAGE'
Usage: ./setup.sh demo [PHOTO]   build, install for this user, and filter a picture
       ./setup.sh check [--quick]
                                 build, and run the tests, or all but the slow ones
       ./setup.sh selftest       build, and check every filter on the GPU against the CPU
       ./setup.sh packages [NAME]...
                                 only install what the tests need, and the packages named

Each installs the packages that it lacks, through sudo if need be. Where there is an NVIDIA card
and no CUDA compiler for it, a build fetches one into its folder.
CONFIGURE_FLAGS adds options for configure. See docs/install.md.
USAGE
}

# libvips-dev brings libjxl-dev on the systems that have it. It also brings the headers of one of
# libcurl's flavours, which exclude each other.
build_packages=(autoconf automake g++ gcc gettext gimp libavif-dev libc6-dev libcairo2-dev
  libcfitsio-dev libdeflate-dev libexempi-dev libfftw3-dev libgexiv2-dev libgif-dev
  libgraphicsmagick1-dev libheif-dev libicu-dev libimagequant-dev libjpeg-dev liblcms2-dev
  libopenexr-dev libpng-dev libraw-dev libtiff-dev libvips-dev libwebp-dev libxml2-dev make pkg-config
  zlib1g-dev)
test_packages=(fonts-dejavu-core fonts-noto-cjk groff-base imagemagick
  libimage-exiftool-perl librsvg2-bin librsvg2-common locales parallel procps python3-numpy
  python3-pil python3-pytest python3-pytest-xdist python3-scipy python3-skimage python3-tifffile
  python3-torch strace xdotool xvfb)
# Other programs' writers and readers of the formats of a batch.
test_packages+=(gifsicle libavif-bin libheif-examples libjpeg-turbo-progs libjxl-tools libtiff-tools
  libvips-tools netpbm openexr python3-astropy python3-opencv webp)

demo_recipe='desaturate convolve kernel=sharpen'

root=$(cd "$(dirname "$0")" && pwd)
build=$root/build
[[ ! -e $root/config.status ]] || build=$root

say() {
  printf 'setup.sh: %s\n' "$@" >&2
}

die() {
  say "$@"
  exit 1
}

have() {
  command -v "$1" >/dev/null
}

# The version that apt would install, if any.
offered() {
  LC_ALL=C apt-cache policy "$1" 2>/dev/null | sed -n 's/^ *Candidate: \([0-9].*\)/\1/p'
}

# What depends on the system's age, on one line. apt's lists must be current.
packages_of_this_system() {
  local codec codecs=()

  # Newer systems have libheif's codecs in packages of their own.
  for codec in libheif-plugin-{libde265,x265}; do
    [[ -z $(offered "$codec") ]] || codecs+=("$codec")
  done
  case $(offered gimp) in
  2.10.*) echo "${codecs[@]}" libgimp2.0-dev "${testing:+gtk2-engines-pixbuf}" ;;
  3.*) echo "${codecs[@]}" libgimp-3.0-dev ;;
  *) return 1 ;;
  esac
}

lacking() {
  local name

  for name; do
    dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null | grep -qx installed || echo "$name"
  done
}

install_packages() {
  local own missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)

  if ! have apt-get; then
    say "This is not Debian or Ubuntu. See that you have GIMP's development files, and the" \
      "equivalents of: $*"
    return
  fi
  read -ra own < <(packages_of_this_system) || true
  mapfile -t missing < <(lacking "$@" "${own[@]}")
  ((${#missing[@]})) || return 0
  if (($(id -u) != 0)); then
    have sudo || die "As root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  "${apt[@]}" update || say "Some package lists could not be updated."
  read -ra own < <(packages_of_this_system) ||
    die "apt offers neither GIMP 2.10 nor GIMP 3 here. On Ubuntu, switch on \"universe\"."
  mapfile -t missing < <(lacking "$@" "${own[@]}")
  say "Installing ${missing[*]}"
  "${apt[@]}" install --yes --no-install-recommends --no-remove "${missing[@]}"
}

# shellcheck source=shipping/choose-cuda.sh
source "$root/shipping/choose-cuda.sh"

# A folder that was configured by hand keeps its options.
configure() {
  local stamp=$build/setup-options.log options=() cuda_options=() nvcc record

  read -ra options <<<"${CONFIGURE_FLAGS:-}"
  if [[ -e $build/config.status && ! -e $stamp && ${#options[@]} == 0 ]]; then
    say "Keeping the options that $build was configured with."
    return
  fi
  nvcc=$(find_nvcc)
  [[ "${options[*]} " =~ --with(out)?-cuda[=\ ] ]] || choose_cuda
  options=("${cuda_options[@]}" "${options[@]}")
  record="${options[*]} $("$nvcc" --version 2>/dev/null || true)"
  [[ ! -e $build/Makefile || ! -e $stamp || $(<"$stamp") != "$record" ]] || return 0

  [[ -x $root/configure ]] || (cd "$root" && autoreconf --install)
  mkdir -p "$build"
  # Automake refuses a path to the sources that has a space in it, so this one is relative.
  (cd "$build" && "$(realpath --relative-to=. "$root")/configure" "${options[@]}")
  echo "$record" >"$stamp"
}

run_make() {
  make -C "$build" --no-print-directory -j"${JOBS:-$(nproc)}" "$@"
}

is_gimp3() {
  [[ $(LC_ALL=C gimp-console --version) == *"version 3."* ]]
}

script_fu() {
  local ending=(-b '(gimp-quit 0)')

  if is_gimp3; then ending=(--quit); fi
  gimp-console -i -d -f --batch-interpreter plug-in-script-fu-eval -b "$1" "${ending[@]}" \
    </dev/null 2>&1
}

make_sample() {
  local steps='
    (define layer (car (gimp-layer-new image 1200 800 RGB-IMAGE "sample" 100 LAYER-MODE-NORMAL)))
    (gimp-image-insert-layer image layer 0 0)
    (plug-in-plasma RUN-NONINTERACTIVE image layer 1 1.5)
    (file-png-save-defaults RUN-NONINTERACTIVE image layer "sample.png" "sample.png")'

  if is_gimp3; then steps='
    (define layer (car (gimp-layer-new image "sample" 1200 800 RGB-IMAGE 100 LAYER-MODE-NORMAL)))
    (gimp-image-insert-layer image layer 0 0)
    (gimp-drawable-merge-new-filter layer "gegl:plasma" "" LAYER-MODE-REPLACE 1.0
                                    #:seed 1 #:turbulence 1.5 #:width 1200 #:height 800)
    (gimp-file-save RUN-NONINTERACTIVE image "sample.png" -1)'
  fi
  mkdir -p "$root/demo"
  (cd "$root/demo" &&
    script_fu "(let ((image (car (gimp-image-new 1200 800 RGB)))) $steps (gimp-image-delete image))")
}

# The value of a key in what plug-in-cuda-info returned.
field() {
  sed -n "s/^$1: //p" <<<"$2"
}

demo() {
  local photo=${1:-$root/demo/sample.png} batch=$build/gimp-cuda-batch result log info backend

  result=$root/demo/filtered/${photo##*/}
  (($# == 0)) || [[ -f $photo && -r $photo ]] || die "$photo is not a file that can be read."
  [[ ! $photo -ef $result ]] || die "The result would replace $photo. Copy it elsewhere first."
  [[ -z ${SUDO_USER:-} ]] || say "Under sudo, this installs for $(id -un), not for $SUDO_USER."
  install_packages "${build_packages[@]}"
  configure
  run_make

  # GIMP fills a new profile only if its folder does not exist yet, so GIMP goes first.
  if (($#)); then log=$(script_fu '(gimp-version)'); else log=$(make_sample); fi || die "GIMP failed: $log"
  run_make install-user
  info=$(script_fu '(gimp-message (string-append "\n" (car (plug-in-cuda-info 1))))')
  backend=$(field backend "$info")
  if [[ -z $backend ]]; then
    "$batch" --doctor || true
    die "The plug-in did not answer. GIMP said: $info"
  fi

  # A back end that is asked for by name never falls back, so it is the one that ran.
  GIMP_CUDA_BACKEND=$backend "$batch" -r "$demo_recipe" --overwrite -o "${result%/*}" \
    "$(realpath --no-symlinks -- "$photo")"
  printf '\n%-9s %s\n' Recipe: "$demo_recipe"
  printf '%-9s %s\n' Input: "$photo" Result: "$result" \
    'Back end:' "$backend ($(field device "$info"))"
  [[ $backend == cuda ]] ||
    printf '%-9s %s. %s\n' 'No GPU:' "$(field reason "$info")" "$(field advice "$info")"
  echo "In GIMP, the filters are under Filters > CUDA."
}

case ${1:-}:$# in
demo:[12])
  demo "${@:2}"
  ;;
check:[12])
  [[ ${2:---quick} == --quick ]] || die "check takes --quick, not $2."
  testing=1 install_packages "${build_packages[@]}" "${test_packages[@]}"
  configure
  run_make "check${2:+-quick}"
  ;;
selftest:1)
  install_packages "${build_packages[@]}"
  configure
  run_make selftest
  ;;
packages:*)
  testing=1 install_packages "${build_packages[@]}" "${test_packages[@]}" "${@:2}"
  ;;
-h:1 | --help:1)
  usage
  ;;
*)
  usage >&2
  exit 2
  ;;
esac
