#include "solver/field_loader.hpp"

#include <algorithm>

#include "solver/layout.hpp"

namespace sonotile::core {

Index rows_per_piece(const Grid& grid) {
  constexpr Index points = Index{1} << 20;
  return ceil_div(points, grid.axes[0].points);
}

Padding padding_of(const ResidentField& field, const Grid& grid, Range rows) {
  const Embedding& embedding = field.embedding;
  const Index per_plane = rows_per_plane(grid);
  const Index last = (rows.end - 1) / per_plane;
  const auto plane = [&](Index z) {
    return field.values + z * embedding.size[0] * embedding.size[1];
  };
  const Index first_plane = embedding.nearest(2, rows.begin / per_plane);
  return {.field = embedding,
          .planes = plane(first_plane),
          .first_plane = first_plane,
          .last_plane = embedding.nearest(2, last),
          .next_plane = plane(embedding.next(2, last)),
          .row_length = grid.axes[0].points,
          .rows_per_plane = per_plane,
          .first_row = rows.begin,
          .rows = rows.size()};
}

void FieldLoader::load(InputField field, float* to) {
  if (const std::optional<float> uniform = problem_.medium.uniform_value(field)) {
    backend_.fill(to, points(), *uniform);
  } else if (const std::optional<ResidentField> resident = data_.resident(field)) {
    load_resident(*resident, to);
  } else if (const std::optional<FileRegion> region = data_.locate(field)) {
    load_from_file(field, *region, to);
  } else {
    const Index piece = rows_per_piece(problem_.grid);
    for (Index row = rows_.begin; row < rows_.end; row += piece) {
      const auto values = read(field, {row, std::min(rows_.end, row + piece)});
      backend_.upload(to + (row - rows_.begin) * row_length(), values.data(), values.size_bytes());
    }
  }
}

std::span<const float> FieldLoader::read(InputField field, Range rows) {
  if (!piece_) {
    const Index most_rows = std::min(rows_.size(), rows_per_piece(problem_.grid));
    piece_ = backend_.mirror(sizeof(float) * most_rows * row_length());
  }
  const std::span values(reinterpret_cast<float*>(piece_->on_host()), rows.size() * row_length());
  data_.read_field(field, rows, values);
  return values;
}

void FieldLoader::load_resident(const ResidentField& field, float* to) {
  Padding job = padding_of(field, problem_.grid, rows_);
  job.to = to;
  Temporary<float> copy;
  // A GPU takes its own copy, since the field may be on the host or on another GPU.
  if (backend_.stream() != nullptr) {
    const Index plane = job.field.size[0] * job.field.size[1];
    const Index count = (job.last_plane - job.first_plane + 1) * plane;
    copy = backend_.temporary<float>(count + plane);
    backend_.upload(copy.get(), job.planes, sizeof(float) * count);
    backend_.upload(copy.get() + count, job.next_plane, sizeof(float) * plane);
    job.planes = copy.get();
    job.next_plane = copy.get() + count;
  }
  backend_.apply(job);
}

void FieldLoader::load_from_file(InputField field, FileRegion region, float* to) {
  region.offset += Index{sizeof(float)} * rows_.begin * row_length();
  backend_.read(region, to, sizeof(float) * points());
  // The host has not seen these values. Reading the worst row checks it, and names what is wrong.
  const auto check_worst_row = [&](bool largest) {
    const Index row =
        rows_.begin + conversion_work::suspect_row(backend_.convert({.values = to,
                                                                     .count = points(),
                                                                     .row_length = row_length(),
                                                                     .seek_largest = largest}));
    std::vector<float> values(row_length());
    data_.read_field(field, {row, row + 1}, values);
  };
  // The input notes the extremes of what it gives out, and stability depends on these two.
  if (field == InputField::sound_speed || field == InputField::absorption) check_worst_row(true);
  check_worst_row(false);
}

}  // namespace sonotile::core
