#include "gpu/programs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <tuple>

#include "base/text.hpp"
#include "embedded/kernel_sources.hpp"
#include "gpu/initialiser.hpp"

namespace sonotile::core::gpu {
namespace {

struct KernelFile {
  const char* path;
  const char* entry;
};

KernelFile file_of(const Kernel& kernel) {
  switch (kernel.kind) {
    case KernelKind::rows:
      return {"gpu/kernels/rows.cu", "work_on_rows"};
    case KernelKind::columns:
      if (kernel.header == nullptr) return {"gpu/kernels/columns.cu", "transform_columns"};
      [[fallthrough]];
    case KernelKind::pencils:
      return {"gpu/kernels/lines.cu", "work_on_lines"};
    case KernelKind::points:
      return {"gpu/kernels/points.cu", "work_on_points"};
    case KernelKind::readings:
      return {"gpu/kernels/readings.cu", "make_readings"};
    case KernelKind::items:
      return {"gpu/kernels/items.cu", "work_on_items"};
  }
  throw std::logic_error("a kernel is of no known kind");
}

std::string define(std::string_view type, std::string_view name, const auto& value) {
  return formatted("inline constexpr {} {}{{{}}};\n", type, name, value);
}

std::string define_line(std::string_view name, const Tiling& tiling) {
  return formatted("using {} = LineTransform<{}, {}, {}>;\n", name, tiling.plan.length,
                   tiling.threads, fmt::join(tiling.plan.radices, ", "));
}

struct Block {
  int threads;
  int least_blocks;
  bool whole_stage = false;
  /// Whether some threads have no line, and have to stay all the same.
  bool idle_threads = false;
};

std::string define_tiling(const Tiling& tiling, const Block& block) {
  return define_line("Line", tiling) + "namespace tiling {\n" +
         define("int", "lines", tiling.lines) + define("int", "block_threads", block.threads) +
         define("int", "least_blocks", block.least_blocks) +
         define("bool", "whole_stage", block.whole_stage) +
         define("bool", "idle_threads", block.idle_threads) +
         define("int", "exchange_bins", tiling.exchange_bins) +
         define("bool", "exchange_in_global", tiling.exchange_in_global) +
         define("int", "lookahead", tiling.lookahead) + define("int", "row_step", 1) + "}\n";
}

/// Only what a kernel depends on, so that others' changes do not evict it from the cache.
std::string specialisation(const Kernel& kernel, const Geometry& geometry, const Tiling& tiling) {
  if (!works_on_lines(kernel)) return "";
  std::string line = define_tiling(tiling, {tiling.block_threads(), tiling.least_blocks});
  if (kernel.kind == KernelKind::rows) return line;
  if (kernel.header != nullptr) {
    const bool pencils = kernel.kind == KernelKind::pencils;
    const Range kept = pencils ? geometry.kept : Range{0, tiling.plan.length};
    return line + define("int", "kept_begin", kept.begin) + define("int", "kept_end", kept.end) +
           define("Index", "plane_bins",
                  pencils && geometry.own_pencils ? geometry.pencil_columns : 0);
  }
  return line + define("bool", "forward", &kernel == &forward_y) +
         define("bool", "branches", &kernel == &branching_inverse_y) +
         define("bool", "tapered", &kernel == &forward_y && geometry.traits->borrowed_rows > 0) +
         define("int", "pitch", geometry.traits->pitch);
}

std::string spelt_jobs(const ColumnJobs& jobs) {
  std::vector<std::string> items;
  for (const auto& [field, factor, branch] : jobs.jobs)
    items.push_back(initialiser(field, factor, branch));
  return formatted("{{{}, {{{}}}}}", jobs.count, fmt::join(items, ", "));
}

jit::Program program_in(const char* path) {
  jit::Program program{
      .name = path, .source = {}, .options = {"-std=c++20", "-default-device", "-ftz=true"}};
  for (SourceFile& file : kernel_sources()) {
    if (file.name == program.name) {
      program.source = std::move(file.text);
    } else if (!file.name.ends_with(".cu")) {
      program.headers.push_back(std::move(file));
    }
  }
  return program;
}

/// Adds a model's work and its traits, if the kernel is a model's.
jit::Program specialised(const char* path, const Kernel& kernel, const Geometry& geometry,
                         std::string definitions) {
  jit::Program program = program_in(path);
  std::string include;
  if (kernel.header != nullptr) {
    std::ranges::move(kernel.sources(), std::back_inserter(program.headers));
    include = formatted("#include \"{}\"\n", kernel.header);
    definitions += formatted("using Work = {};\n", kernel.work);
  }
  if (kernel.spell_traits != nullptr) {
    definitions += formatted("inline constexpr Work::Traits slab_traits{};\n",
                             kernel.spell_traits(*geometry.traits));
  }
  program.headers.push_back(
      {"specialisation.cuh", formatted("#pragma once\n{}namespace sonotile::core::gpu {{\n{}}}\n",
                                       include, definitions)});
  return program;
}

}  // namespace

const Kernel& inverse_kernel_of(const PlaneStage& stage) {
  const bool branches = std::any_of(stage.before.jobs, stage.before.jobs + stage.before.count,
                                    [](const ColumnJob& job) { return job.branch != no_field; });
  return branches ? branching_inverse_y : inverse_y;
}

std::vector<const Kernel*> kernels_of(std::span<const Stage> stages) {
  std::vector<const Kernel*> kernels;
  const auto add = [&](const Kernel& kernel) {
    if (std::ranges::count(kernels, &kernel) == 0) kernels.push_back(&kernel);
  };
  for (const Stage& stage : stages) {
    add(kernel_of(stage));
    if (const auto* plane = std::get_if<PlaneStage>(&stage)) {
      if (plane->before.count > 0) add(inverse_kernel_of(*plane));
      if (plane->columns) add(plane->columns->call.kernel());
      if (plane->after.count > 0) add(forward_y);
    }
  }
  // The slowest to compile come first.
  std::ranges::stable_sort(kernels, {}, [](const Kernel* kernel) {
    constexpr std::array kinds{KernelKind::rows, KernelKind::readings, KernelKind::pencils};
    return std::tuple(!kernel->joins_plane, std::ranges::find(kinds, kernel->kind) - kinds.begin(),
                      -kernel->registers.per_value);
  });
  return kernels;
}

jit::Program program_of(const Kernel& kernel, const Geometry& geometry, const Tiling& tiling) {
  return specialised(file_of(kernel).path, kernel, geometry,
                     specialisation(kernel, geometry, tiling));
}

jit::Program program_of(const Kernel& rows, const Geometry& geometry, const PlaneTiling& tiling) {
  const Block block{.threads = tiling.block_threads(),
                    .least_blocks = tiling.blocks,
                    .whole_stage = true,
                    .idle_threads = tiling.rows.block_threads() != tiling.block_threads() ||
                                    geometry.traits->points[1] % (2 * tiling.rows.lines) != 0};
  return specialised("gpu/kernels/planes.cu", rows, geometry,
                     define_tiling(tiling.rows, block) + define_line("ColumnLine", tiling.columns) +
                         define("int", "column_lines", tiling.columns.lines));
}

jit::Program program_of(const ClusterStage& stage, const Geometry& geometry) {
  const ClusterTiling& tiling = stage.tiling;
  const auto& [row_length, plane_rows, pitch, combs, strands, blocks] = tiling.shape;
  const auto& [before, after, by_axis] = stage.jobs;
  return specialised(
      "gpu/kernels/cluster_planes.cu", *stage.rows, geometry,
      formatted("inline constexpr ClusterShape cluster{};\ninline constexpr ClusterJobs "
                "cluster_jobs{};\n",
                initialiser(row_length, plane_rows, pitch, combs, strands, blocks),
                initialiser(spelt_jobs(before), spelt_jobs(after), by_axis)) +
          "namespace tiling {\n" + define("int", "block_threads", tiling.threads) +
          define("int", "least_blocks", tiling.blocks) + define("bool", "loops", tiling.loops) +
          define("bool", "whole_stage", false) + define("int", "row_step", combs) + "}\n");
}

jit::Program field_program() { return program_in("gpu/kernels/fields.cu"); }

jit::Program import_program() { return program_in("gpu/kernels/import.cu"); }

std::string entry_of(const Kernel& kernel) { return file_of(kernel).entry; }

}  // namespace sonotile::core::gpu
