#include "io/input_contents.hpp"

#include "base/error.hpp"

namespace sonotile::core {

int InputContents::minor_version() const {
  const auto required = [&](const std::string& name) {
    std::optional<std::string> text = attribute(name);
    if (!text) throw Error("not a k-Wave input file: attribute {} is missing", name);
    return *std::move(text);
  };
  if (const std::string type = required("file_type"); type != "input") {
    throw Error("not a k-Wave input file: attribute file_type is '{}' and must be 'input'", type);
  }
  const std::string major = required("major_version");
  const std::string minor = required("minor_version");
  if (major != "1" || (minor != "0" && minor != "1" && minor != "2")) {
    throw Error("major_version is '{}' and minor_version '{}'; the version must be 1.0 to 1.2",
                major, minor);
  }
  return minor[0] - '0';
}

Grid InputContents::grid_size() const {
  constexpr Index max_axis_points = (Index{1} << 31) - 1;
  Grid grid;
  for (int axis = 0; axis < 3; ++axis)
    grid.axes.at(axis).points = integer(formatted("N{}", "xyz"[axis]), 1, max_axis_points);
  if (element_count(field_shape(grid)) > max_points) {
    throw Error("Nx, Ny and Nz are {}, {} and {}; a grid may have at most 2^48 points",
                grid.axes[0].points, grid.axes[1].points, grid.axes[2].points);
  }
  return grid;
}

void InputContents::require_field(const std::string& name, const Grid& grid,
                                  std::string_view alternative) const {
  const Shape found = shape(name);
  if (const Shape wanted = field_shape(grid); !same_layout(found, wanted)) {
    throw Error("{} has shape {}; it must be {}(Nz, Ny, Nx) = {}", name, describe(found),
                alternative, describe(wanted));
  }
}

std::optional<float> InputContents::value_or_field(FieldRule rule, const Grid& grid) const {
  if (element_count(shape(rule.dataset)) == 1) return real(rule.dataset, rule.bound);
  require_field(rule.dataset, grid, "a single value or ");
  return std::nullopt;
}

Shape InputContents::shape(const std::string& name) const {
  std::optional<Shape> found = find(name);
  if (!found) throw Error("dataset {} is missing", name);
  return *std::move(found);
}

void InputContents::require_scalar(const std::string& name) const {
  if (const Shape found = shape(name); element_count(found) != 1) {
    throw Error("{} has shape {}; it must be a single value", name, describe(found));
  }
}

Index InputContents::integer(const std::string& name, Index lowest, Index highest) const {
  require_scalar(name);
  const Index value = integers(name).at(0);
  if (lowest <= value && value <= highest) return value;
  if (highest == std::numeric_limits<Index>::max()) {
    throw Error("{} is {}; it must be at least {}", name, value, lowest);
  }
  throw Error("{} is {}; it must be from {} to {}", name, value, lowest, highest);
}

float InputContents::real(const std::string& name, Bound bound) const {
  require_scalar(name);
  const std::vector<float> value = reals(name);
  if (find_violation(value, bound)) {
    throw Error("{} is {}; it must be {}", name, value.at(0), describe(bound));
  }
  return value.at(0);
}

Index InputContents::list_length(const std::string& name) const {
  const Shape found = shape(name);
  const Index length = element_count(found);
  if (length > 0 && !same_layout(found, {length})) {
    throw Error(
        "{} has shape {}; it must be a list, of shape (1, 1, n){}", name, describe(found),
        name.ends_with("_index") ? ", with one linear index for each point and no subscripts" : "");
  }
  return length;
}

PointList::Reader InputContents::integer_reader(const std::string& name) const {
  return std::bind_front(&PointList::read, PointList(integers(name)));
}

PointList InputContents::positions(const std::string& name, const Grid& grid, Index most) const {
  const Index length = list_length(name);
  if (length == 0) return {};
  if (length > most) {
    throw Error("{} has {} entries; on a grid of {} points it may have at most {}", name, length,
                grid.points(), most);
  }
  PointList list(length, [name, points = grid.points(), read = integer_reader(name)](
                             Index first, std::span<Index> entries) {
    read(first, entries);
    for (Index number = first + 1; Index& entry : entries) {
      if (entry < 1 || entry > points) {
        throw Error("{} is {} at entry {}; it must be from 1 to {}, the number of grid points",
                    name, entry, number, points);
      }
      --entry;
      ++number;
    }
  });
  // Reading it once checks it.
  list.each_piece([](Index /*first*/, std::span<const Index> /*positions*/) {});
  return list;
}

}  // namespace sonotile::core
