#include "ferry/shared_library.hpp"

#include <dlfcn.h>

#include "core/text.hpp"

namespace ferry {

SharedLibrary::SharedLibrary(const std::vector<std::string>& candidates, LibraryOptions options) {
  const int flags = RTLD_NOW | (options.global ? RTLD_GLOBAL : RTLD_LOCAL) |
                    (options.resident ? RTLD_NODELETE : 0);
  std::string reason = "no library was named";
  for (const std::string& candidate : candidates) {
    handle_.reset(dlopen(candidate.c_str(), flags));
    if (handle_) {
      name_ = candidate;
      return;
    }
    // A file that is there and does not load says more than one that is absent.
    const std::string message = dlerror();
    const bool absent = message.starts_with(candidate + ": cannot open shared object file");
    if (!absent || &candidate == candidates.data()) reason = message;
  }
  fail(Failure::unavailable, reason);
}

void* SharedLibrary::find(const char* symbol) const { return dlsym(handle_.get(), symbol); }

void* SharedLibrary::require_address(const char* symbol) const {
  void* address = find(symbol);
  if (address == nullptr) fail(Failure::unavailable, name_, " has no symbol ", symbol);
  return address;
}

void SharedLibrary::Close::operator()(void* handle) const { dlclose(handle); }

}  // namespace ferry
