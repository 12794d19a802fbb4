#include "engine/field_writer.hpp"

#include <algorithm>
#include <filesystem>

#include "engine/field_loader.hpp"
#include "engine/shared_file.hpp"

namespace sonotile::core {
namespace {

struct FieldWriter {
  const Grid& grid;
  const Slabs& slabs;
  const ferry::Communicator& ranks;
  const std::optional<FieldSink>& sink;
  const FieldOfSlab& field_of;

  void from_backends() const {
    for (std::size_t local = 0; const Slab& slab : slabs) {
      const float* field = field_of(local++);
      slab.backend().finish();
      sink->write(slab.rows(), {field, static_cast<std::size_t>(slab.view().points)});
    }
  }

  /// Each slab writes its own rows, if the result is not compressed and every rank sees the file.
  [[nodiscard]] bool in_place() const {
    FileRegion region = (sink ? sink->locate() : std::nullopt).value_or(FileRegion{});
    if (!region.path.empty()) region.path = std::filesystem::absolute(region.path);
    region = {ranks.broadcast(region.path), ranks.broadcast_value(region.offset)};
    std::error_code error;
    const std::vector<int> seen =
        ranks.all_gather_value(std::filesystem::exists(region.path, error) ? 1 : 0);
    if (std::ranges::count(seen, 0) > 0) return false;

    const Index row_bytes = Index{sizeof(float)} * grid.axes[0].points;
    SharedFile file(region.path, ranks);
    ranks.together([&] {
      for (std::size_t local = 0; const Slab& slab : slabs) {
        file.write(region.offset + slab.rows().begin * row_bytes, slab.backend(), field_of(local++),
                   slab.rows().size() * row_bytes);
      }
    });
    file.flush();
    if (sink) sink->mark_written();
    return true;
  }

  /// All ranks follow piece by piece, because compressing a whole field could outlast their
  /// timeout.
  void through_root() const {
    const Index length = grid.axes[0].points;
    const Index piece = rows_per_piece(grid);
    std::vector<float> values;
    const auto pass_on = [&](int owner, const Slab* slab, const float* field, Range rows) {
      values.resize(rows.size() * length);
      const std::size_t bytes = sizeof(float) * values.size();
      if (slab != nullptr) {
        slab->backend().download(values.data(), field + (rows.begin - slab->rows().begin) * length,
                                 bytes);
        if (owner != 0) ranks.send(0, values.data(), bytes);
      } else if (ranks.rank() == 0) {
        ranks.receive(owner, values.data(), bytes);
      }
      ranks.together([&] {
        if (sink) sink->write(rows, values);
      });
    };

    const std::vector<std::size_t> counts = ranks.all_gather_value(slabs.size());
    for (int owner = 0; owner < ranks.size(); ++owner) {
      for (std::size_t local = 0; local < counts[owner]; ++local) {
        const Slab* slab = owner == ranks.rank() ? &slabs[local].get() : nullptr;
        const Range rows = ranks.broadcast_value(slab != nullptr ? slab->rows() : Range{}, owner);
        const float* field = slab != nullptr ? field_of(local) : nullptr;
        for (Index row = rows.begin; row < rows.end; row += piece) {
          pass_on(owner, slab, field, {row, std::min(rows.end, row + piece)});
        }
      }
    }
  }
};

}  // namespace

void write_field(const Grid& grid, const Slabs& slabs, const ferry::Communicator& ranks,
                 const std::optional<FieldSink>& sink, const FieldOfSlab& field_of) {
  const FieldWriter writer{grid, slabs, ranks, sink, field_of};
  if (ranks.size() == 1 && sink && sink->reads_backend_memory) {
    writer.from_backends();
  } else if (!writer.in_place()) {
    writer.through_root();
  }
}

}  // namespace sonotile::core
