#include <array>
#include <cstdio>
#include <new>

#include "c/handles.hpp"

namespace ferry::c {
namespace {

std::array<char, 1024>& last_error() {
  thread_local std::array<char, 1024> message{};
  return message;
}

ferry_status note(ferry_status status, const char* message) {
  std::snprintf(last_error().data(), last_error().size(), "%s", message);
  return status;
}

}  // namespace

static_assert(static_cast<int>(Failure::invalid_argument) == FERRY_ERROR_INVALID_ARGUMENT &&
              static_cast<int>(Failure::peer) == FERRY_ERROR_PEER);

ferry_status guarded(const std::function<void()>& body) noexcept {
  try {
    body();
    return FERRY_OK;
  } catch (const Error& error) {
    return note(static_cast<ferry_status>(error.failure()), error.what());
  } catch (const std::bad_alloc&) {
    return note(FERRY_ERROR_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {
    return note(FERRY_ERROR_INTERNAL, error.what());
  }
}

}  // namespace ferry::c

const char* ferry_last_error() { return ferry::c::last_error().data(); }
const char* ferry_version() { return FERRY_VERSION; }
