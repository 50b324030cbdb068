#!/bin/bash
# Installs the bundle for this user and each GIMP that it finds, or removes it. It needs no root.
[ -n "${BASH_VERSION:-}" ] || exec bash "$0" "$@"
set -euo pipefail
shopt -s nullglob

here=$(dirname "$(realpath "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
profiles=${XDG_CONFIG_HOME:-$HOME/.config}/GIMP
target=$data/gimp-cuda/bundle
commands=(gimp-cuda-batch gimp-cuda-appimage)
flatpak_id=org.gimp.GIMP
flatpak_data=$HOME/.var/app/$flatpak_id/data
operations=gegl-0.4/plug-ins/gimp-cuda.so
served=0
met=: # the versions of the GIMPs that have answered

say() {
  printf '%s\n' "$@"
}

die() {
  say "$@" >&2
  exit 1
}

# The profile of a version such as 3.0. GIMP takes a relative path to start at the home folder.
profile_of() {
  local variable=GIMP${1%%.*}_DIRECTORY

  case ${!variable:-} in
  '') echo "$profiles/$1" ;;
  /*) echo "${!variable}" ;;
  *) echo "$HOME/${!variable}" ;;
  esac
}

link() {
  mkdir -p "${2%/*}"
  ln -sfn "$1" "$2"
}

# Also what "make install-user" has put there, whose helper programs would be taken for ours.
remove_links() {
  local profile name

  for profile in "$profiles"/[23].* "$(profile_of 2.10)" "$(profile_of 3.0)"; do
    rm -rf "$profile/plug-ins/gimp-cuda"
  done
  for name in "${commands[@]}"; do rm -f "$HOME/.local/bin/$name"; done
  rm -f "$data/$operations" "$data/man/man1/gimp-cuda-batch.1"
  [[ $(readlink "$flatpak_data/$operations") == /app/* ]] || rm -f "$flatpak_data/$operations"
}

# An earlier version stays until the copy is whole. GIMP notices a new plug-in by its time stamp,
# so the copy must not keep that.
copy_bundle() {
  [[ ! $here -ef $target ]] || return 0
  rm -rf "$target.draft"
  mkdir -p "${target%/*}"
  cp -R "$here" "$target.draft" || { rm -rf "$target.draft" && die "Nothing was changed."; }
  rm -rf "$target"
  mv "$target.draft" "$target"
}

# The arguments are the GIMP's version, and the data folder in which its GEGL looks.
link_plug_in() {
  local folder

  folder=$(profile_of "$1")/plug-ins/gimp-cuda
  mkdir -p "$folder"
  ln -sfn -t "$folder" "$target/gimp${1%%.*}"/*
  link "$target/programs/gimp-cuda-gegl.so" "$2/$operations"
  served=$((served + 1))
}

in_flatpak() {
  flatpak run --command="$1" "$flatpak_id" "${@:2}"
}

# The arguments are a name for the GIMP, its data folder, its command, and what runs a command
# where it runs.
serve() {
  local name=$1 gimp=$3 within=$4 series lacking program ending=(-b '(gimp-quit 0)')

  series=$(LC_ALL=C "$within" "$gimp" --version 2>/dev/null | sed -En 's/.* version (2\.10|3\.[0-9]+)\..*/\1/p') || true
  [[ -n $series ]] || { say "Left out $name, which does not answer as GIMP 2.10 or 3." && return; }
  name="GIMP $series ($name)"
  met+=$series:
  if ! lacking=$(LC_ALL=C "$within" ldd "$target/gimp${series%%.*}"/gimp-cuda{,-ui.so,-gegl.so} 2>&1) ||
    grep -q 'not found' <<<"$lacking"; then
    say "Left out $name, where the plug-in cannot load:" "$(grep -E 'not found|^ldd:' <<<"$lacking" | sort -u)"
    return
  fi
  # GIMP fills a new profile, and takes over an older one's settings, only if its folder is absent.
  # GIMP 3 needs a display even without windows, and not every GIMP has its gimp-console.
  [[ $series == 2.10 ]] || ending=(--batch-interpreter plug-in-script-fu-eval -b '(gimp-version)' --quit)
  for program in "${gimp%gimp*}gimp-console${gimp##*gimp}" "$gimp"; do
    [[ -d $(profile_of "$series") ]] || "$within" "$program" -i -d -f "${ending[@]}" </dev/null &>/dev/null || true
  done
  [[ -d $(profile_of "$series") ]] || { say "Left out $name. Start it once, and run this again." && return; }
  link_plug_in "$series" "$2"
  say "Installed for $name."
}

serve_each_gimp() {
  local name path seen=: profile

  for name in gimp gimp-2.10 gimp-3 gimp-3.{0,2,4}; do
    path=$(command -v "$name") || continue
    [[ $seen != *":$(realpath "$path"):"* ]] || continue
    seen+=$(realpath "$path"):
    case $path in
    /snap/* | /var/lib/snapd/*) say "Left out the Snap GIMP, which loads no plug-in from here." ;;
    *) serve "$path" "$data" "$path" command ;;
    esac
  done
  if flatpak info "$flatpak_id" &>/dev/null; then
    serve Flatpak "$flatpak_data" "$(flatpak info --show-metadata "$flatpak_id" | sed -n 's/^command=//p')" in_flatpak
  fi
  # An AppImage can lie anywhere, so it is known by its profile.
  for profile in "$profiles"/3.*/; do
    name=$(basename "$profile")
    [[ $name =~ ^3\.[0-9]+$ && $met != *":$name:"* && -z ${GIMP3_DIRECTORY:-} ]] || continue
    link_plug_in "$name" "$data"
    say "Installed into the profile of GIMP $name. If that is an AppImage, start it with: gimp-cuda-appimage FILE"
  done
}

install_bundle() {
  local said name

  [[ -e $here/programs/gimp-cuda-batch ]] || die "This must lie in the unpacked bundle, beside the folder \"programs\"."
  said=$("$here/programs/gimp-cuda-batch" --version 2>&1) ||
    die "$said" "The bundle needs x86-64 Linux with glibc 2.36 or later, and a folder from which programs may run."
  [[ -z ${SUDO_USER:-} ]] || say "Under sudo, this installs for $(id -un), not for $SUDO_USER."
  copy_bundle
  remove_links
  for name in "${commands[@]}"; do link "$target/programs/$name" "$HOME/.local/bin/$name"; done
  link "$target/manual/gimp-cuda-batch.1" "$data/man/man1/gimp-cuda-batch.1"
  serve_each_gimp
  if ((served)); then
    say "Restart GIMP, and look under Filters > CUDA."
  else
    say "No GIMP has the plug-in. Install GIMP, or start its AppImage once, and run this again."
  fi
  say "The batch command is $HOME/.local/bin/gimp-cuda-batch. Its --doctor checks the driver and the card."
  [[ :$PATH: == *":$HOME/.local/bin:"* ]] || say "That folder is not on your PATH. Most systems add it when you next log in."
  say "To remove all this, run: $(printf %q "$target/install.sh") --uninstall"
}

case $#:${1:-} in
0:) install_bundle ;;
1:--uninstall)
  [[ -d $target ]] || die "The bundle is not installed in $target."
  remove_links
  rm -rf "$target"
  rmdir "${target%/*}" 2>/dev/null || true
  say "gimp-cuda is removed. Your presets, settings and downloaded model stay."
  ;;
1:-h | 1:--help) say "Usage: $0 [--uninstall]" ;;
*) die "Usage: $0 [--uninstall]" ;;
esac
