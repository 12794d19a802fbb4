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
      const RowRuns rows = slab.runs();
      const auto run_points = static_cast<std::size_t>(rows.first.size() * grid.axes[0].points);
      for (Index run = 0; run < rows.count; ++run)
        sink->write(rows.run(run), {field + run * run_points, run_points});
    }
  }

  void write_runs(SharedFile& file, Index offset, const Slab& slab, const float* field) const {
    const RowRuns rows = slab.runs();
    const Index length = grid.axes[0].points;
    const auto place = [&](Index run) {
      return offset + Index{sizeof(float)} * length * rows.run(run).begin;
    };
    if (rows.count == 1) {
      file.write(place(0), slab.backend(), field, Index{sizeof(float)} * length * rows.size());
      return;
    }
    // A back end would wait for the disk after each run.
    std::vector<std::byte> bytes(sizeof(float) * length * rows.first.size());
    for (Index run = 0; run < rows.count; ++run) {
      slab.backend().download(bytes.data(), field + rows.start_of(run) * length, bytes.size());
      file.write(place(run), bytes);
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

    SharedFile file(region.path, ranks);
    ranks.together([&] {
      for (std::size_t local = 0; const Slab& slab : slabs)
        write_runs(file, region.offset, slab, field_of(local++));
    });
    file.flush();
    if (sink) sink->mark_written();
    return true;
  }

  /// Consecutive rows of the grid, and where they lie.
  struct Run {
    Range rows;
    int owner;
    /// Only the owner can use these.
    Backend* backend;
    const float* values;
  };

  /// Those of all ranks, in the grid's order.
  [[nodiscard]] std::vector<Run> all_runs() const {
    std::vector<Run> runs;
    for (std::size_t local = 0; const Slab& slab : slabs) {
      const RowRuns rows = slab.runs();
      const float* field = field_of(local++);
      for (Index run = 0; run < rows.count; ++run) {
        runs.push_back({rows.run(run), ranks.rank(), &slab.backend(),
                        field + rows.start_of(run) * grid.axes[0].points});
      }
    }
    const std::vector<std::string> by_rank =
        ranks.all_gather({reinterpret_cast<const char*>(runs.data()), sizeof(Run) * runs.size()});
    runs.clear();
    for (const std::string& bytes : by_rank) {
      const std::size_t known = runs.size();
      runs.resize(known + bytes.size() / sizeof(Run));
      bytes.copy(reinterpret_cast<char*>(&runs[known]), bytes.size());
    }
    std::ranges::sort(runs, {}, [](const Run& run) { return run.rows.begin; });
    return runs;
  }

  /// All ranks follow piece by piece, because compressing a whole field could outlast their
  /// timeout.
  void through_root() const {
    const Index length = grid.axes[0].points;
    const Index piece = rows_per_piece(grid);
    std::vector<float> values;
    for (const auto& [whole, owner, backend, first] : all_runs()) {
      for (Index row = whole.begin; row < whole.end; row += piece) {
        const Range rows{row, std::min(whole.end, row + piece)};
        values.resize(rows.size() * length);
        const std::size_t bytes = sizeof(float) * values.size();
        if (owner == ranks.rank()) {
          backend->download(values.data(), first + (row - whole.begin) * length, bytes);
          if (owner != 0) ranks.send(0, values.data(), bytes);
        } else if (ranks.rank() == 0) {
          ranks.receive(owner, values.data(), bytes);
        }
        ranks.together([&] {
          if (sink) sink->write(rows, values);
        });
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
