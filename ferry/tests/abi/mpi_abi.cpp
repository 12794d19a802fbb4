// Compiled against each MPI's own header. Open MPI's handles are symbols, checked when they load.

#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <algorithm>
#include <type_traits>

#include "ranks/mpi_abi.hpp"

using namespace ferry::mpi;

#ifdef OPEN_MPI
using Abi = OpenMpiAbi;
#else
using Abi = MpichAbi;
static_assert(Abi::comm_world == MPI_COMM_WORLD && Abi::byte == MPI_BYTE);
static_assert(Abi::comm_null == MPI_COMM_NULL);
static_assert(Abi::info_null == MPI_INFO_NULL && Abi::errors_return == MPI_ERRORS_RETURN);
#endif

static_assert(sizeof(Abi::Handle) == sizeof(MPI_Comm) &&
              sizeof(Abi::Handle) == sizeof(MPI_Request));
static_assert(Abi::any_source == MPI_ANY_SOURCE && Abi::type_shared == MPI_COMM_TYPE_SHARED);
static_assert(Abi::tag_ub == MPI_TAG_UB && thread_serialized == MPI_THREAD_SERIALIZED);
static_assert(success == MPI_SUCCESS && std::is_same_v<int, MPI_Fint>);
static_assert(longest_text >= std::max(MPI_MAX_LIBRARY_VERSION_STRING, MPI_MAX_ERROR_STRING));
