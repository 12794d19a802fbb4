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
  } else if (field.resident) {
    load_resident(*field.resident, to);
  } else if (field.region) {
    load_from_file(field, to);
  } else {
    const Index piece = rows_per_piece(grid_);
    for (Index row = rows_.begin; row < rows_.end; row += piece) {
      const auto values = read(field, {row, std::min(rows_.end, row + piece)});
      backend_.upload(to + (row - rows_.begin) * row_length(), values.data(), values.size_bytes());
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

void FieldLoader::load_resident(const ResidentField& field, float* to) {
  // A GPU takes its own copy, since the field may be on the host or on another GPU. It does so in
  // pieces, which a footprint need not count as a field.
  const bool copies = backend_.stream() != nullptr;
  const Index per_plane = rows_per_plane(grid_);
  const Index piece = copies ? round_up(rows_per_piece(grid_), per_plane) : rows_.size();
  const Index plane = field.embedding.size[0] * field.embedding.size[1];
  const auto copy = backend_.temporary<float>(
      copies ? (std::min(piece, rows_.size()) / per_plane + 1) * plane : 0);
  for (Index row = rows_.begin; row < rows_.end; row += piece) {
    Padding job = padding_of(field, grid_, {row, std::min(rows_.end, row + piece)});
    job.to = to + (row - rows_.begin) * row_length();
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

void FieldLoader::load_from_file(const FieldSource& field, float* to) {
  FileRegion region = *field.region;
  region.offset += Index{sizeof(float)} * rows_.begin * row_length();
  backend_.read(region, to, sizeof(float) * points());
  // The host has not seen these values. Reading the worst row checks it, and names what is wrong.
  const auto check_worst_row = [&](bool largest) {
    const Index row = rows_.begin + extreme_row(backend_, to, points(), row_length(), largest);
    std::vector<float> values(row_length());
    field.read({row, row + 1}, values);
  };
  if (field.notes_largest) check_worst_row(true);
  check_worst_row(false);
}

}  // namespace sonotile::core
