#include <nccl.h>

#include "exchange/nccl_abi.hpp"
#include "shape.hpp"

using namespace ferry::nccl;

// The configuration is a prefix of NCCL's, so only its fields can be compared.
template <>
constexpr Shape shape_of<ncclConfig_t*>() {
  return shape_of<Config*>();
}
static_assert(offsetof(Config, magic) == offsetof(ncclConfig_t, magic));
static_assert(offsetof(Config, version) == offsetof(ncclConfig_t, version));
static_assert(offsetof(Config, blocking) == offsetof(ncclConfig_t, blocking));

#define CHECK_ENTRY(name, symbol, Return, ...) \
  static_assert(same_call<Return(__VA_ARGS__), decltype(symbol)>);
FERRY_NCCL_ENTRY_POINTS(CHECK_ENTRY)

static_assert(success == ncclSuccess && in_progress == ncclInProgress && type_byte == ncclUint8);
