#include "engine/field_loader.hpp"

#include <algorithm>

#include "engine/layout.hpp"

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

Index extreme_row(Backend& backend, const float* values, Index count, Index row_length,
                  bool largest) {
  const auto found = backend.temporary_copy_of(std::vector{RowSearch::nothing});
  backend.apply(RowSearch{values, count, row_length, largest, found.get()});
  return backend.downloaded(found.get(), 1).front() & 0xffffffff;
}

void FieldLoader::load(const FieldSource& field, float* to) {
  if (field.uniform) {
    backend_.fill(to, points(), *field.uniform);
    return;
  }
  for (Index run = 0; run < rows_.count; ++run)
    load_run(field, rows_.run(run), to + rows_.start_of(run) * row_length());
  if (field.resident || !field.region) return;
  if (field.notes_largest) check_worst_row(field, to, true);
  check_worst_row(field, to, false);
}

void FieldLoader::load_run(const FieldSource& field, Range rows, float* to) {
  const Index row_bytes = Index{sizeof(float)} * row_length();
  if (field.resident) {
    load_resident(*field.resident, rows, to);
  } else if (field.region) {
    backend_.read({field.region->path, field.region->offset + rows.begin * row_bytes}, to,
                  rows.size() * row_bytes);
  } else {
    const Index piece = rows_per_piece(grid_);
    for (Index row = rows.begin; row < rows.end; row += piece) {
      const auto values = read(field, {row, std::min(rows.end, row + piece)});
      backend_.upload(to + (row - rows.begin) * row_length(), values.data(), values.size_bytes());
    }
  }
}

std::span<const float> FieldLoader::read(const FieldSource& field, Range rows) {
  if (!piece_) {
    const Index most_rows = std::min(rows_.size(), rows_per_piece(grid_));
    piece_ = backend_.mirror(sizeof(float) * most_rows * row_length());
  }
  const std::span values(reinterpret_cast<float*>(piece_->on_host()), rows.size() * row_length());
  field.read(rows, values);
  return values;
}

void FieldLoader::load_resident(const ResidentField& field, Range rows, float* to) {
  // A GPU takes its own copy, since the field may be on the host or on another GPU. It does so in
  // pieces, which a footprint need not count as a field.
  const bool copies = backend_.stream() != nullptr;
  const Index per_plane = rows_per_plane(grid_);
  const Index piece = copies ? round_up(rows_per_piece(grid_), per_plane) : rows.size();
  const Index plane = field.embedding.size[0] * field.embedding.size[1];
  const auto copy = backend_.temporary<float>(
      copies ? (ceil_div(std::min(piece, rows.size()), per_plane) + 1) * plane : 0);
  for (Index row = rows.begin; row < rows.end; row += piece) {
    Padding job = padding_of(field, grid_, {row, std::min(rows.end, row + piece)});
    job.to = to + (row - rows.begin) * row_length();
    if (copies) {
      const Index count = (job.last_plane - job.first_plane + 1) * plane;
      backend_.upload(copy.get(), job.planes, sizeof(float) * count);
      backend_.upload(copy.get() + count, job.next_plane, sizeof(float) * plane);
      job.planes = copy.get();
      job.next_plane = copy.get() + count;
    }
    backend_.apply(job);
  }
}

/// The host has not seen values that came straight from a file. Reading the worst row checks it,
/// and names what is wrong.
void FieldLoader::check_worst_row(const FieldSource& field, const float* loaded, bool largest) {
  const Index row = rows_.in_grid(extreme_row(backend_, loaded, points(), row_length(), largest));
  std::vector<float> values(row_length());
  field.read({row, row + 1}, values);
}

}  // namespace sonotile::core
