#include "io/heat_input.hpp"

#include <algorithm>
#include <filesystem>

#include "engine/decomposition.hpp"
#include "engine/field_loader.hpp"
#include "io/hdf5_contents.hpp"
#include "io/heat_rules.hpp"

namespace sonotile::core {

bool is_heat_input(const std::string& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return false;
  const hdf5::Access access;
  try {
    const hdf5::Handle file = hdf5::open_for_reading(path, path);
    hdf5::StorageAudit audit([](const std::string& /*referred*/) {});
    return Hdf5Contents(file, audit).describes_heating();
  } catch (const Error&) {
    return false;
  }
}

struct HeatInput::Handles {
  hdf5::Handle file;
  /// The field that was read last, with its cache of chunks.
  std::string open_map;
  std::optional<hdf5::DatasetReader> open;
};

HeatInput::HeatInput(const std::string& path)
    : path_(path),
      label_(formatted("input file '{}'", path)),
      files_(path, label_),
      handles_(std::make_unique<Handles>()) {
  const hdf5::Access access;
  const hdf5::Handle& file = handles_->file = hdf5::open_for_reading(path, label_);
  in_file(label_, files_, [&] {
    hdf5::StorageAudit audit([&](const std::string& referred) { files_.add_referred(referred); });
    const Hdf5Contents contents(file, audit);
    problem_ = validate_heat_input(contents);
    description_ = contents.attribute("file_description").value_or("");
    for (const auto& [map, uniform] : problem_.maps) {
      if (uniform) continue;
      audit.require_values(file, map);
      buffer_bytes_ = std::max(buffer_bytes_, hdf5::DatasetReader(file, map).buffer_bytes());
    }
  });
}

HeatInput::~HeatInput() = default;

FieldSource HeatInput::source_of(const std::string& map) const {
  FieldSource source{
      .read = [this, map](Range rows, std::span<float> values) { read(map, rows, values); }};
  in_file(label_, files_, [&] {
    if (hdf5::is_indirect_link(handles_->file, map)) return;
    if (const auto offset = hdf5::DatasetReader(handles_->file, map).offset_as(H5T_NATIVE_FLOAT))
      source.region = {path_, *offset};
  });
  return source;
}

void HeatInput::read(const std::string& map, Range rows, std::span<float> values) const {
  in_file(label_, files_, [&] {
    if (!handles_->open || handles_->open_map != map) handles_->open.emplace(handles_->file, map);
    handles_->open_map = map;
    handles_->open->read(rows.begin * problem_.grid.axes[0].points, values);
    check_field({map.c_str(), heat::bound_of(map)}, problem_.grid, rows, values);
  });
}

void HeatInput::read_fields(
    int share, int shares,
    const std::function<void(const std::string&, Index, std::span<const float>)>& visit) const {
  const Grid& grid = problem_.grid;
  const Range own = share_of({0, grid.rows()}, share, shares);
  std::vector<float> values;
  for (const auto& [map, uniform] : problem_.maps) {
    for (Index row = own.begin; !uniform && row < own.end; row += rows_per_piece(grid)) {
      const Range rows{row, std::min(own.end, row + rows_per_piece(grid))};
      values.resize(rows.size() * grid.axes[0].points);
      read(map, rows, values);
      visit(map, row, values);
    }
  }
}

void HeatInput::finish_loading() const {
  files_.require_unchanged_and_in_place();
  files_.unlock();
  const hdf5::Access access;
  handles_->open.reset();
}

}  // namespace sonotile::core
