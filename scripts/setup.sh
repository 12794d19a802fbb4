#!/usr/bin/env bash
# Installs what a goal of the Makefile lacks: Debian or Ubuntu packages on the system, and Python
# packages in .venv.
#
#   scripts/setup.sh build|test|lint|fuzz [BUILD_FOLDER]
set -euo pipefail
cd "$(dirname "$0")/.."
goal=${1:-}
build=${2:-build}

listed() { sed -e 's/#.*//' -e '/^[[:space:]]*$/d' "$@"; }

install_system() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. The build needs your system's equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Ask an administrator to run: apt-get install ${missing[*]}" >&2
      echo "If you have these from elsewhere, run make with SETUP=no." >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  # One unreachable third-party source need not stop the installation.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_python() {
  if ! .venv/bin/python3 -m pip --version >/dev/null 2>&1; then
    python3 -c 'import ensurepip' 2>/dev/null || install_system python3 python3-venv
    rm -rf .venv
    python3 -m venv .venv
  fi
  .venv/bin/python3 -m pip install --quiet --no-compile --disable-pip-version-check "$@"
}

loader_knows() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep -E "$1" >/dev/null; }

has_nvrtc() {
  local prefix
  for prefix in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${CONDA_PREFIX:-}" /usr/local/cuda* /opt/cuda; do
    [[ -n $prefix ]] && compgen -G "$prefix/lib*/libnvrtc.so.1[23]" >/dev/null && return
  done
  loader_knows 'libnvrtc\.so\.1[23]'
}

# Without a toolkit, NVIDIA's wheel is linked where the binary looks. NVRTC 12 serves the drivers
# of CUDA 12 and 13.
install_nvrtc() {
  if has_nvrtc || [[ -e $build/lib/libnvrtc.so.12 ]]; then return; fi
  echo "Installing NVRTC, the GPU kernel compiler"
  install_python nvidia-cuda-nvrtc-cu12
  mkdir -p "$build/lib"
  ln -sfr .venv/lib/python3*/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12 "$build/lib/"
}

case $goal in
  build)
    mapfile -t packages < <(listed scripts/apt-packages.txt)
    install_system "${packages[@]}"
    install_python -r scripts/requirements.txt
    if loader_knows 'libcuda\.so\.1'; then install_nvrtc; fi
    ;;
  test | lint)
    mapfile -t packages < <(listed scripts/apt-packages.txt scripts/apt-packages-test.txt)
    install_system "${packages[@]}"
    # The tests open a report in Chromium. Ubuntu has it only as a snap, so there they skip that.
    if [[ $goal == test ]] && grep -qx ID=debian /etc/os-release; then install_system chromium; fi
    install_python -r scripts/requirements.txt -r "scripts/requirements-$goal.txt"
    install_nvrtc
    ;;
  fuzz)
    mapfile -t packages < <(listed scripts/apt-packages.txt scripts/apt-packages-test.txt)
    install_system "${packages[@]}" clang libclang-rt-dev
    ;;
  *)
    echo "usage: scripts/setup.sh build|test|lint|fuzz [BUILD_FOLDER]" >&2
    exit 2
    ;;
esac
