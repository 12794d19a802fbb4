#pragma once

#include <sonotile/sonotile.h>

#include <functional>
#include <sonotile/simulation.hpp>

#include "api/checks.hpp"

// What the C interface's handles hold, and how its calls end.

// NOLINTBEGIN(readability-identifier-naming): the names are those of the C header.
struct sonotile_field {
  sonotile::Field field;
};

struct sonotile_setup {
  std::vector<sonotile::Index> shape;
  std::vector<double> spacing;
  sonotile::GridOptions grid;
  sonotile::Medium medium;
  sonotile::SimulationOptions options;
};

struct sonotile_places {
  std::vector<sonotile::Element> elements;
  /// A mask, or the elements once they have been used. Shots that share it share its weights.
  std::optional<sonotile::Where> where;
};

struct sonotile_shot {
  sonotile::Shot shot;
};

struct sonotile_result {
  sonotile::Result result;
};

struct sonotile_simulation {
  sonotile::Simulation simulation;
  sonotile::Progress progress;
};
// NOLINTEND(readability-identifier-naming)

namespace sonotile::api {

/// Runs `work`, and lets no exception out.
sonotile_status status_of(const std::function<void()>& work) noexcept;

template <typename T>
T& given(std::string_view name, T* pointer) {
  if (pointer == nullptr) refuse("{} is NULL", name);
  return *pointer;
}

template <typename T>
std::vector<T> list_of(std::string_view name, const T* values, Index count) {
  if (count < 0) refuse("the count of {} is {}", name, count);
  return count == 0 ? std::vector<T>() : std::vector<T>(&given(name, values), values + count);
}

/// Sets `*handle` to a new handle with what `make` gives, or to NULL if that fails.
template <typename Handle, typename Make>
sonotile_status create(Handle** handle, const Make& make) {
  return status_of([&] {
    given("the place for the new handle", handle) = nullptr;
    *handle = new Handle{make()};
  });
}

/// Empty for "p".
[[nodiscard]] std::optional<int> velocity_axis_of(const char* quantity);
[[nodiscard]] SourceMode mode_of(sonotile_mode mode);
[[nodiscard]] Index whole_number(std::string_view name, double value);
[[nodiscard]] const Where& where_of(sonotile_places* places);

}  // namespace sonotile::api
