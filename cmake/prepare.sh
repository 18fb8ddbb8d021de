# Sourced by tests/run, examples/run and .ci/run, from the top of the project.

build_packages=(
  g++ cmake ninja-build
  libeigen3-dev libsuitesparse-dev libtbb-dev libhwy-dev libboost-dev libnlopt-dev
  libcli11-dev libfast-float-dev libfmt-dev nlohmann-json3-dev libpng-dev libtiff-dev
  libjpeg-dev libexif-dev
)

# Installs those of the named Debian or Ubuntu packages that are missing.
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

# Configures a release build in build/, with any further CMake arguments.
configure() {
  # A folder that is already configured keeps its generator.
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B build -DCMAKE_BUILD_TYPE=Release \
    -DGMRF_BUILD_CLI=ON -DGMRF_BUILD_EXAMPLES=ON "$@"
}

# Builds the named targets, or everything.
build() {
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" ${1:+--target "$@"}
}

# Compiles through ccache, with paths relative to the project, so that a copy of it hits too.
use_ccache() {
  install_packages ccache
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD
}
