#!/usr/bin/env bash
# Runs the tool and the tests of several ranks under Intel MPI, from PyPI's impi-rt.
#
#   intel_mpi.sh FERRY FERRY_TESTS ENVIRONMENT_FOLDER
set -euo pipefail
ferry=$1 tests=$2 prefix=$3
if [[ ! -x $prefix/bin/mpiexec.hydra ]]; then
  python3 -m venv "$prefix"
  "$prefix/bin/pip" install --quiet --no-deps impi-rt
fi
launch=("$prefix/bin/mpiexec.hydra" -n 3)
export I_MPI_ROOT=$prefix I_MPI_FABRICS=shm PATH=$prefix/bin:$PATH

listing=$("${launch[@]}" "$ferry" devices)
echo "$listing"
grep -q "3 ranks, launcher: Intel MPI, mpi: Intel(R) MPI" <<<"$listing"
"${launch[@]}" "$ferry" bench --only transport --min-bytes 1M --max-bytes 1M
FERRY_TEST_RANKS=3 "${launch[@]}" "$tests" --gtest_brief=1 --gtest_filter='Ranks.*:*Exchange.*-Large*'
echo "Passed."
