#!/usr/bin/env bash
# Installs what a build of the library, the program and the Python package needs. The project's
# other scripts source it instead, from the top of the project, for its functions.

# GCC 16 and CMake 4.4 are not among them: Debian 12's own are too old.
build_packages=(
  ninja-build
  libeigen3-dev libsuitesparse-dev libtbb-dev libhwy-dev libboost-dev libnlopt-dev
  libcli11-dev libfast-float-dev nlohmann-json3-dev libpng-dev libtiff-dev
  libjpeg-dev libexif-dev libgdal-dev
)

# Installs those of the named Debian packages that are missing.
install_packages() {
  [[ ${CONDA_DEFAULT_ENV:-} != gmrf ]] || return 0 # That of cmake/environment.yml.
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here; assuming that you have the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Compiles through ccache, with paths relative to the project, so that a copy of it hits too.
use_ccache() {
  install_packages ccache
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
  set -euo pipefail
  install_packages "${build_packages[@]}" python3-dev python3-venv
fi
