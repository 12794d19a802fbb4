#pragma once

#include <sonotile/error.hpp>
#include <string>

// What crosses from the solver to the library's caller.

namespace sonotile::api {

/// A message of the solver, with its settings spelt as the library's arguments.
[[nodiscard]] std::string in_library_terms(std::string_view message);

/// Inside a handler: throws the solver's exception as an Error. Any other is the caller's own, from
/// a callback, and goes on as it is.
[[noreturn]] void rethrow_for_caller();

template <typename Work>
auto guarded(const Work& work) {
  try {
    return work();
  } catch (...) {
    rethrow_for_caller();
  }
}

}  // namespace sonotile::api
