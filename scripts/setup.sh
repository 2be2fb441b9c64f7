# shellcheck shell=bash
# Sourced by the other scripts: moves to the checkout's root and installs what they need.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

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
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing with apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Debian has no wgpu-native, so the webgpu device depends on a conda client.
install_wgpu() {
  [[ ! -e .deps/wgpu/lib/libwgpu_native.so ]] || return 0

  local client
  for client in micromamba mamba conda; do
    command -v "$client" >/dev/null || continue
    echo "Installing with $client into .deps/wgpu: wgpu-native webgpu-headers"
    rm -rf .deps/wgpu
    if "$client" create --yes --quiet --prefix "$PWD/.deps/wgpu" --override-channels \
      --channel conda-forge wgpu-native=27 webgpu-headers; then
      return
    fi
    break
  done

  echo "The webgpu device is left out, since wgpu-native could not be installed from conda-forge."
  echo "To add it, put micromamba, mamba or conda on PATH and run this script again."
  if [[ ${CI:-} == true ]]; then
    echo "CI must test webgpu." >&2
    exit 1
  fi
}

# What the library and its devices need. The arguments are further packages.
install_dependencies() {
  install_packages g++ cmake ninja-build ccache pkgconf \
    libfmt-dev libxxhash-dev libpng-dev libjpeg-dev zlib1g-dev \
    llvm-19-dev libtbb-dev \
    libepoxy-dev libegl1 libegl-mesa0 libgles2 libgl1-mesa-dri \
    libvulkan1 mesa-vulkan-drivers \
    "$@"
  install_wgpu
}

# Node, and in bindings/node the addon's headers and the linters.
install_node() {
  command -v node >/dev/null || install_packages nodejs
  command -v npm >/dev/null || install_packages npm
  local package=bindings/node
  [[ $package/node_modules/.package-lock.json -nt $package/package-lock.json ]] ||
    npm ci --prefix $package --no-audit --no-fund --loglevel=error
}

# Configures build/. The arguments go to CMake.
configure() {
  cmake --preset release --log-level=WARNING -DCMAKE_UNITY_BUILD=ON "$@"
}

# The same, with the command, the benchmark, the Node addon and the tests.
configure_everything() {
  install_dependencies libcli11-dev nlohmann-json3-dev libopenblas-dev \
    libgtest-dev libgmock-dev libglfw3-dev xvfb xauth
  install_node
  configure -DCELLWISE_TOOLS=ON -DCELLWISE_NODE=ON -DCELLWISE_TESTS=ON "$@"
}
