#!/usr/bin/env bash
# Runs every linter over the files that git knows, and fails at the end if any of them objected.
#
#   scripts/lint.sh BUILD_FOLDER JOBS
set -uo pipefail
cd "$(dirname "$0")/.." || exit
build=$1
jobs=$2
failed=()

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

# clang-tidy needs a file's compiler flags, which an optional part that is not built does not have.
built_sources() {
  local file
  while IFS= read -r -d '' file; do
    if grep -qF "/$file\"" "$build/compile_commands.json"; then
      printf '%s\0' "$file"
    else
      echo "clang-tidy skips $file, which this configuration does not build" >&2
    fi
  done < <(sources '*.c' '*.cpp')
}

sources '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror ||
  failed+=(clang-format)
ruff check || failed+=("ruff check")
ruff format --check || failed+=("ruff format")
sources '*.py' ':!:tests/' ':!:*/tests/*' | xargs -0 mypy || failed+=(mypy)
built_sources | xargs -0 -n 1 -P "$jobs" clang-tidy -p "$build" --quiet || failed+=(clang-tidy)

if ((${#failed[@]})); then
  printf 'Failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
