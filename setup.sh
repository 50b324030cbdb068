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

Each installs the packages that it lacks, through sudo if need be.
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

# With its PTX, this runs on every card since 2018.
fallback_arch=75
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

# The compute capabilities of the cards that the driver sees, such as 86, lowest first.
card_archs() {
  { nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
    sed -n 's/^\([0-9]\+\)\.\([0-9]\)$/\1\2/p' | sort -nu
}

# The bus shows a card that has no driver yet.
card_on_bus() {
  local device

  for device in /sys/bus/pci/devices/*; do
    grep -qsx 0x10de "$device/vendor" && grep -qs '^0x03' "$device/class" && return
  done
  false
}

# The architectures that nvcc knows, lowest first. None if it is missing or too old. It looks where
# configure does.
toolkit_archs() {
  local PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:/usr/local/cuda/bin:/opt/cuda/bin
  local nvcc=${NVCC:-nvcc} major

  have "$nvcc" || return 0
  major=$("$nvcc" --version | sed -n 's/.*release \([0-9]*\)\..*/\1/p')
  ((major < 12)) || "$nvcc" --list-gpu-code | sed -n 's/^sm_\([0-9]*\)$/\1/p' | sort -nu
}

explain_toolkit() {
  local version

  say "There is an NVIDIA card, but no CUDA Toolkit 12 or later, so the filters will use the CPU."
  version=$(offered nvidia-cuda-toolkit || true)
  if ((${version%%[!0-9]*} + 0 >= 12)); then
    say "To use the card, run \"sudo apt-get install nvidia-cuda-toolkit\", then this again."
  else
    say "To use the card, install the toolkit from https://developer.nvidia.com/cuda-downloads" \
      "(12.9 for a GTX 900 or 10 series card), then run this again."
  fi
}

# Prints the option for configure that suits this machine. Each architecture takes a minute or so.
cuda_option() {
  local cards known card arch best chosen=

  cards=$(card_archs)
  known=$(toolkit_archs)
  if [[ -z $cards ]] && card_on_bus; then
    say "There is an NVIDIA card, but nvidia-smi does not see it. To use it, install NVIDIA's" \
      "driver (Debian: nvidia-driver; Ubuntu: ubuntu-drivers install), restart and run this again."
  fi
  if [[ -z $known ]]; then
    if [[ -n $cards ]] || card_on_bus; then explain_toolkit; fi
    echo --without-cuda
    return
  fi
  for card in $cards; do
    # A card that is newer than the toolkit compiles the PTX of the last architecture.
    best=
    for arch in $known; do ((arch > card)) || best=$arch; done
    if [[ -z $best ]]; then
      say "This CUDA Toolkit cannot build for a card of compute capability ${card%?}.${card: -1}." \
        "CUDA 12.9 goes back to 5.0. Install it, put its bin/ first on the PATH and run this again."
    elif [[ $chosen != *,$best ]]; then
      chosen+=,$best
    fi
  done
  chosen=${chosen#,}
  echo "--with-cuda-archs=${chosen:-$fallback_arch}"
}

# A folder that was configured by hand keeps its options.
configure() {
  local stamp=$build/setup-options.log options=() record

  read -ra options <<<"${CONFIGURE_FLAGS:-}"
  if [[ -e $build/config.status && ! -e $stamp && ${#options[@]} == 0 ]]; then
    say "Keeping the options that $build was configured with."
    return
  fi
  [[ ${options[*]} =~ --with(out)?-cuda ]] || options+=("$(cuda_option)")
  record="${options[*]} $(toolkit_archs)"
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
