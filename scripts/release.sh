#!/usr/bin/env bash
# Builds the wheel and the tarball for x86-64 Linux with glibc 2.28 or later, and leaves them in dist.
#
#   scripts/release.sh JOBS
set -euo pipefail
cd "$(dirname "$0")/.."
export CMAKE_BUILD_PARALLEL_LEVEL=$1
work=$PWD/build-release
toolchain=$work/toolchain
packages=scripts/conda-packages-release.txt
# Each of these needs an extension module of its own. The toolchain's Python builds one for the rest.
older_pythons=(3.10 3.11)

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# A package's licence stays in conda's cache, so it is copied before that can be cleaned.
copy_licence() {
  local package=$1 name=$2 unpacked
  unpacked=$("$toolchain/bin/python" -c \
    'import json, sys; print(json.load(sys.stdin)["extracted_package_dir"])' \
    <"$toolchain/conda-meta/$package"-[0-9]*.json)
  find "$unpacked/info/licenses" -type f -exec cat {} + >"$toolchain/licenses/$name.txt"
}

create_toolchain() {
  local conda
  conda=$(type -P micromamba || type -P mamba || type -P conda) ||
    fail "make release takes its compilers from conda-forge, and needs micromamba, mamba or conda on PATH." \
      "Install one of them: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  echo "Installing the release's compilers and libraries in $toolchain"
  rm -rf "$work"
  "$conda" create --yes --quiet --prefix "$toolchain" --override-channels --channel conda-forge \
    --file "$packages"
  for version in "${older_pythons[@]}"; do
    "$conda" create --yes --quiet --prefix "$toolchain/python$version" --override-channels \
      --channel conda-forge --no-deps "python=$version"
  done
  mkdir "$toolchain/licenses"
  for package in cli11 fmt hdf5 libaec nanobind xxhash zlib; do copy_licence "$package" "$package"; done
  copy_licence nlohmann_json nlohmann-json
  cp "$toolchain/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION" \
    "$toolchain/licenses/libstdc++-and-libgcc.txt"
  cp "$packages" "$toolchain/packages.txt"
}

[[ $(uname -sm) == "Linux x86_64" ]] || fail "make release builds on x86-64 Linux only."
rm -rf dist "$work/made"
cmp -s "$packages" "$toolchain/packages.txt" || create_toolchain

# The caller's settings could bring in this machine's headers, libraries or instruction set.
unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH \
  LD_LIBRARY_PATH LD_RUN_PATH CMAKE_ARGS HDF5_ROOT PYTHONHOME PYTHONPATH
export PATH=$toolchain/bin:$PATH PYTHONNOUSERSITE=1 SONOTILE_TOOLCHAIN=$toolchain
export CMAKE_TOOLCHAIN_FILE=$PWD/cmake/ReleaseToolchain.cmake

headers=
for version in "${older_pythons[@]}"; do headers+="$toolchain/python$version/include/python$version;"; done
python -m pip wheel . --verbose --no-build-isolation --no-deps --no-index --wheel-dir "$work/made/plain" \
  --config-settings build-dir="$work/build" \
  --config-settings wheel.py-api=py3 \
  --config-settings cmake.define.SONOTILE_OLDER_PYTHONS="${headers%;}" \
  --config-settings cmake.define.SONOTILE_NOTICES="$toolchain/licenses"
auditwheel repair --plat manylinux_2_28_x86_64 --only-plat --wheel-dir "$work/made" "$work"/made/plain/*.whl

# The tarball reuses the wheel's object files, and is linked without the paths to NVIDIA's wheels.
cmake -S . -B "$work/build" -U 'SKBUILD*' -DCMAKE_INSTALL_LIBDIR=lib --log-level=WARNING
cmake --build "$work/build" --target sonotile sonotile_python ferry/all
cpack --config "$work/build/CPackConfig.cmake" -B "$work/made"

python tools/portability.py "$work"/made/*.{whl,tar.gz}
mkdir dist
mv "$work"/made/*.{whl,tar.gz} dist
ls dist/*
