#include "api/boundary.hpp"

#include <new>

#include "base/error.hpp"

namespace sonotile::api {
namespace {

std::string as_argument(std::string_view name, std::string_view value) {
  if (value.empty()) return std::string(name);
  if (name == "signal") return core::formatted("the signal of {}", value);
  if (name == "point") return core::formatted("the point ({}) of the padded grid", value);
  const bool is_number = value.find_first_not_of("0123456789") == std::string_view::npos;
  return is_number ? core::formatted("{}={}", name, value)
                   : core::formatted("{}=\"{}\"", name, value);
}

ErrorKind kind_of(ferry::Failure failure) {
  switch (failure) {
    case ferry::Failure::invalid_argument:
      return ErrorKind::invalid_input;
    case ferry::Failure::out_of_memory:
      return ErrorKind::out_of_memory;
    case ferry::Failure::unavailable:
      return ErrorKind::unavailable;
    default:
      return ErrorKind::failed;
  }
}

}  // namespace

std::string in_library_terms(std::string_view message) {
  return core::spell_settings(message, as_argument);
}

void rethrow_for_caller() {
  try {
    throw;
  } catch (const core::Divergence& error) {
    throw Error(ErrorKind::diverged, in_library_terms(error.what()));
  } catch (const core::Unsettled& error) {
    throw Error(ErrorKind::not_settled, in_library_terms(error.what()));
  } catch (const ferry::Error& error) {
    throw Error(kind_of(error.failure()), in_library_terms(error.what()));
  } catch (const std::bad_alloc&) {
    throw Error(ErrorKind::out_of_memory, "out of host memory");
  }
}

}  // namespace sonotile::api
