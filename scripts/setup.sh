# shellcheck shell=bash
# Sourced by the other scripts: moves to the checkout's root and installs what they need.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# Lets another clone reuse what this one has compiled.
export CCACHE_BASEDIR=$PWD
if [[ -n ${CELLWISE_DEPS:-} && ! -e .deps ]]; then
  ln -s "$CELLWISE_DEPS" .deps
fi
# Installing with npm or pip must not change the system.
only_names_packages=false
[[ ${npm_lifecycle_event:-} != prepare ]] || only_names_packages=true

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here. Make sure that you have your system's equivalents of: $*"
    return
  fi

  local package missing=()
  for package in "$@"; do
    if ! dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -qx installed; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  if [[ $only_names_packages == true ]] || ! command -v "${as_root[0]:-true}" >/dev/null; then
    echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  echo "Installing with apt-get: ${missing[*]}"
  # apt-get fails if another script is running it, and this waits.
  local in_turn=(flock scripts/setup.sh "${as_root[@]}")
  "${in_turn[@]}" apt-get update -qq
  "${in_turn[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Installs packages from conda-forge into a folder of .deps. Fails where there is no conda client.
install_from_conda() {
  local folder=.deps/$1 client
  shift
  for client in micromamba mamba conda; do
    command -v "$client" >/dev/null || continue
    echo "Installing with $client into $folder: $*"
    rm -rf "$folder"
    "$client" create --yes --quiet --prefix "$PWD/$folder" --override-channels \
      --channel conda-forge "$@"
    return
  done
  return 1
}

# Says that a part cannot be built. In CI that is a failure.
leave_out() {
  echo "$1 is left out, since $2 could not be installed from conda-forge."
  echo "To add it, put micromamba, mamba or conda on PATH and run this script again."
  if [[ ${CI:-} == true ]]; then
    echo "CI must test everything." >&2
    exit 1
  fi
}

# Debian has no wgpu-native, so the webgpu device depends on a conda client.
install_wgpu() {
  if ! [[ -e .deps/wgpu/lib/libwgpu_native.so ]] &&
    ! install_from_conda wgpu wgpu-native=27 webgpu-headers; then
    leave_out "The webgpu device" wgpu-native
    return
  fi
  # Our packages carry the library, and conda keeps its licences apart from it.
  local licences=.deps/wgpu/share/licenses/wgpu-native unpacked
  [[ ! -e $licences ]] || return 0
  unpacked=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' .deps/wgpu/conda-meta/wgpu-native-*)
  mkdir -p "${licences%/*}"
  cp -r "$unpacked/info/licenses" $licences
}

# What it takes to build the library. The arguments are further packages.
install_build_dependencies() {
  install_packages g++ cmake ninja-build ccache pkgconf \
    libfmt-dev libxxhash-dev libpng-dev libjpeg-dev zlib1g-dev libzip-dev \
    llvm-19-dev libtbb-dev libepoxy-dev "$@"
  install_wgpu
}

# The same, with drivers that need no GPU.
install_dependencies() {
  install_build_dependencies libegl1 libegl-mesa0 libgles2 libgl1-mesa-dri \
    libvulkan1 mesa-vulkan-drivers "$@"
}

# Node, and the npm packages of bindings/node and web: headers, linters and a bundler.
install_node() {
  command -v node >/dev/null || install_packages nodejs
  command -v npm >/dev/null || install_packages npm
  local package
  for package in bindings/node web; do
    [[ $package/node_modules/.package-lock.json -nt $package/package-lock.json ]] ||
      npm ci --prefix $package --no-audit --no-fund --loglevel=error
  done
}

# A virtual environment with what builds, tests and checks the Python package.
install_python() {
  install_packages python3 python3-dev python3-venv
  local wanted=bindings/python/requirements.txt installed=.deps/python/requirements.txt
  ! cmp --silent $wanted $installed || return 0
  echo "Installing with pip into .deps/python: $wanted"
  /usr/bin/python3 -m venv .deps/python
  .deps/python/bin/python -m pip install --quiet --disable-pip-version-check --requirement $wanted
  cp $wanted $installed
}

# The tests have NVIDIA's assembler check our PTX. Version 13 has dropped compute capability 7.0.
install_ptxas() {
  [[ -e .deps/ptxas/bin/ptxas ]] || install_from_conda ptxas cuda-nvcc-tools=12.9 ||
    leave_out "The test of PTX" ptxas
}

install_test_dependencies() {
  # For a static link, libzip's pkg-config file names bzip2 and OpenSSL.
  install_dependencies libcli11-dev nlohmann-json3-dev libopenblas-dev libglfw3-dev xvfb xauth \
    libgtest-dev libgmock-dev python3 python3-numpy git dpkg-dev file clang-19 libclang-rt-19-dev \
    libbz2-dev libssl-dev wabt openmpi-bin mpich
  install_ptxas
  install_node
}

# Debian's Emscripten is too old for C++20's library.
install_emscripten() {
  [[ -e .deps/emscripten/bin/emcmake ]] || install_from_conda emscripten emscripten=4.0.9
}

# Builds the compiler as WebAssembly in build/web, and the browser entries in bindings/node/dist.
build_web() {
  install_packages cmake ninja-build ccache libfmt-dev
  install_node
  (
    PATH=$PWD/.deps/emscripten/bin:$PATH
    export EM_COMPILER_WRAPPER=ccache
    emcmake cmake -S web -B build/web -G Ninja --log-level=WARNING -DCMAKE_UNITY_BUILD=ON "$@"
    cmake --build build/web --parallel "$(nproc)"
  )
  node web/bundle.js build/web
}

# Configures build/. The arguments go to CMake.
configure() {
  cmake --preset release --log-level=WARNING -DCMAKE_UNITY_BUILD=ON "$@"
}

# The same, with the command, the benchmark, the Node addon, the Python module and the tests.
# shellcheck disable=SC2120  # Other scripts give it arguments.
configure_everything() {
  install_test_dependencies
  install_python
  configure -DCELLWISE_TOOLS=ON -DCELLWISE_BENCHMARKS=ON -DCELLWISE_NODE=ON -DCELLWISE_TESTS=ON \
    -DCELLWISE_PYTHON=ON -DPython_EXECUTABLE="$PWD/.deps/python/bin/python" "$@"
}

# Runs apt-get with lists and downloads of its own in a folder, as if no package were installed.
# It needs no root, and leaves the system's packages alone.
private_apt() {
  local folder=$PWD/$1
  shift
  mkdir -p "$folder"/{lists,archives}/partial
  apt-get -qq -o Dir::State="$folder" -o Dir::State::status=/dev/null -o Dir::Cache="$folder" \
    -o APT::Sandbox::User="$(id -un)" "$@"
}

# Builds with a toolchain of scripts/cross, and runs the core tests under its emulator. The second
# argument names further folders of tests, and the others go to CMake.
cross_test() {
  local system=$1 folders
  read -ra folders <<<"system ir frontend passes js language trace runtime algorithms math io threads $2"
  shift 2
  configure -B "build/$system" --toolchain "scripts/cross/$system.cmake" \
    -DCMAKE_CXX_FLAGS_RELEASE=-O1 -DCELLWISE_TESTS=ON -DCELLWISE_GLES=OFF -DCELLWISE_WEBGPU=OFF "$@"
  cmake --build "build/$system" --parallel "$(nproc)" --target "${folders[@]/%/_tests}" demo command
  ctest --test-dir "build/$system" --parallel "$(nproc)" --output-on-failure --no-tests=error \
    --timeout 1800 --tests-regex "^($(IFS='|' && echo "${folders[*]}")|example-demo)$"
}

# Builds the Python package, and runs a script with it where the benchmark's peers are.
run_python_benchmark() {
  # shellcheck disable=SC2119  # The arguments are for the benchmark.
  configure_everything >/dev/null
  cmake --build --preset release --parallel "$(nproc)" --target python_module >/dev/null
  local python=.deps/python/bin/python
  [[ ! -x .deps/peers/bin/python ]] || python=.deps/peers/bin/python
  PYTHONPATH=$PWD/bindings/python exec "${CELLWISE_PEER_PYTHON:-$python}" "$@"
}
