#include <nvrtc.h>

#include "abi/shape.hpp"
#include "our_nvrtc.hpp"

#define CHECK_FUNCTION(name) \
  static_assert(same_call<decltype(ours::name), decltype(::name)>, #name);
OUR_NVRTC_FUNCTIONS(CHECK_FUNCTION)

static_assert(NVRTC_SUCCESS == 0);
