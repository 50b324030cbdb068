# The part of setup.sh that finds a CUDA compiler for this machine's cards and driver, or fetches one.
# shellcheck shell=bash disable=SC2154 # setup.sh sets root and build.

# With its PTX, this runs on every card since 2018.
fallback_arch=75

ask_driver() {
  nvidia-smi --query-gpu="$1" --format=csv,noheader 2>/dev/null || true
}

# The compute capabilities of the cards that the driver sees, such as 86, lowest first.
card_archs() {
  ask_driver compute_cap | sed -n 's/^\([0-9]\+\)\.\([0-9]\)$/\1\2/p' | sort -nu
}

# The bus shows a card that has no driver yet.
card_on_bus() {
  local device

  for device in /sys/bus/pci/devices/*; do
    grep -qsx 0x10de "$device/vendor" && grep -qs '^0x03' "$device/class" && return
  done
  false
}

# The last major version of CUDA that the driver and a card of this compute capability both run.
# Code that was compiled for the very card runs on any driver of its major version.
newest_cuda_for() {
  local driver

  driver=$(ask_driver driver_version | sed -n '1s/^\([0-9]\+\)\..*/\1/p')
  if ((driver >= 580 && $1 >= 75)); then echo 13; elif ((driver >= 525)); then echo 12; fi
}

# It looks where configure does.
find_nvcc() {
  PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:/usr/local/cuda/bin:/opt/cuda/bin \
    command -v "${NVCC:-nvcc}" || true
}

major_of() {
  "$1" --version | sed -n 's/.*release \([0-9]*\)\..*/\1/p'
}

# Prints why an nvcc is of no use, if so. The second argument is the last major version that will do.
fault_of() {
  local major flags object

  [[ -n $1 ]] || { echo "There is no CUDA Toolkit." && return; }
  major=$(major_of "$1")
  read -ra flags <<<"${NVCCFLAGS:-}"
  if ((major < 12)); then
    echo "$1 is of CUDA $major, which is too old."
  elif ((major > ${2:-major})); then
    echo "$1 is of CUDA $major, which is too new for this card or its driver."
  else
    object=$(mktemp)
    "$1" "${flags[@]}" -x cu -c /dev/null -o "$object" &>/dev/null ||
      echo "$1 cannot compile with this system's C++ compiler and C library."
    rm -f "$object"
  fi
}

# For each card, the last architecture up to its own that an nvcc knows. A card that is newer than
# the toolkit compiles the PTX of that.
archs_for() {
  local known card arch best chosen=

  known=$("$1" --list-gpu-code | sed -n 's/^sm_\([0-9]*\)$/\1/p' | sort -nu)
  for card in "${@:2}"; do
    for arch in $known; do ((arch > card)) || best=$arch; done
    [[ $chosen == *,$best ]] || chosen+=,$best
  done
  echo "${chosen#,}"
}

without_cuda() {
  say "$@" "The filters will use the CPU."
  cuda_options=(--without-cuda)
}

# Sets cuda_options, the options for configure that suit this machine, and nvcc, the compiler.
choose_cuda() {
  local card cards=() newest fault

  for card in $(card_archs); do
    if ((card >= 50)); then
      cards+=("$card")
    else
      say "A card of compute capability ${card%?}.${card: -1} is too old for CUDA 12."
    fi
  done
  nvcc=$(find_nvcc)
  cuda_options=()
  if ((${#cards[@]} == 0)); then
    if [[ -z $(card_archs) ]] && card_on_bus; then
      say "There is an NVIDIA card, but nvidia-smi does not see it. To use it, install NVIDIA's" \
        "driver (Debian: nvidia-driver; Ubuntu: ubuntu-drivers install), restart and run this again."
    fi
    cuda_options=(--with-cuda-archs="$fallback_arch")
    [[ -z $(fault_of "$nvcc") ]] || cuda_options=(--without-cuda)
    return
  fi

  newest=$(newest_cuda_for "${cards[0]}")
  if [[ -z $newest ]]; then
    without_cuda "NVIDIA's driver is older than 525. Update it, restart and run this again."
    return
  fi
  fault=$(fault_of "$nvcc" "$newest")
  if [[ -n $fault ]]; then
    nvcc=$build/toolkit/bin/nvcc
    [[ -x $nvcc ]] || say "$fault"
    install_packages python3-pip
    if ! PATH=/usr/bin:$PATH "$root/shipping/fetch_cuda.py" "$newest" "$build/toolkit"; then
      without_cuda "Run this again when the compiler can be fetched, or install the CUDA Toolkit $newest."
      return
    fi
    # make cannot take a path that has a space in it, so this one is relative.
    cuda_options=(--with-cuda=toolkit)
  fi
  cuda_options+=(--with-cuda-archs="$(archs_for "$nvcc" "${cards[@]}")")
}
