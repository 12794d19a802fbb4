#include "api/boundary.hpp"

#include <array>
#include <new>

#include "model/error.hpp"

namespace sonotile::api {
namespace {

/// Applied in this order.
constexpr auto terms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"--alpha_mode no_dispersion (SONOTILE_ALPHA_MODE=no_dispersion)",
     "alpha_mode=\"no_dispersion\""},
    {"--alpha_mode full (SONOTILE_ALPHA_MODE=full)", "alpha_mode=\"full\""},
    {" (or SONOTILE_FREQUENCY)", ""},
    {" (SONOTILE_FREQUENCY)", ""},
    {"('sonotile check' gives a stable dt)", "(the default dt is stable for the contrasts)"},
    {"('sonotile check' gives a stable one)", "(the default is stable)"},
    {"-s (sensor.record_start_index)", "start"},
    {" -s,", " start,"},
    {"-t: ", "threads: "},
    {" Nt", " steps"},
    {" c0 ", " sound_speed "},
    {"_source_input", "'s signal"},
    {"--", ""},
});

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

std::string in_library_terms(std::string message) {
  for (const auto& [flag, setting] : terms) {
    for (auto at = message.find(flag); at != std::string::npos;
         at = message.find(flag, at + setting.size())) {
      message.replace(at, flag.size(), setting);
    }
  }
  return message;
}

void rethrow_for_caller() {
  try {
    throw;
  } catch (const core::Divergence& error) {
    throw Error(ErrorKind::diverged, in_library_terms(error.what()));
  } catch (const ferry::Error& error) {
    throw Error(kind_of(error.failure()), in_library_terms(error.what()));
  } catch (const std::bad_alloc&) {
    throw Error(ErrorKind::out_of_memory, "out of host memory");
  }
}

}  // namespace sonotile::api
