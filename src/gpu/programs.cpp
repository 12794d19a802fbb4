#include "gpu/programs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "embedded/kernel_sources.hpp"
#include "model/text.hpp"

namespace sonotile::core::gpu {
namespace {

struct KernelFile {
  const char* path;
  const char* entry;
};

KernelFile file_of(Pass pass) {
  if (works_on_rows(pass)) return {"gpu/kernels/rows.cu", "work_on_rows"};
  if (works_on_pencils(pass)) return {"gpu/kernels/pencils.cu", "transform_pencils"};
  if (pass == Pass::sample) return {"gpu/kernels/sample.cu", "sample_sensors"};
  if (pass == Pass::spread) return {"gpu/kernels/spread.cu", "spread_signals"};
  if (pass == Pass::energy) return {"gpu/kernels/energy.cu", "measure_energy"};
  return {"gpu/kernels/columns.cu", "transform_columns"};
}

std::string define(std::string_view type, std::string_view name, const auto& value) {
  return formatted("inline constexpr {} {}{{{}}};\n", type, name, value);
}

std::string define_traits(const SlabTraits& traits) {
  std::vector<std::string> maps;
  for (const MapKind kind : traits.maps) maps.push_back(formatted("MapKind{{{}}}", ordinal(kind)));
  const RowEnds& ends = traits.row_ends;
  return define(
      "SlabTraits", "slab_traits",
      formatted(".dimensions = {}, .points = {{{}}}, .pitch = {}, .row_ends = {{{}, {}, {}}}, "
                ".odd_rows = {}, .stretched = {}, .axisymmetric = {}, .nonlinear = {}, .absorption "
                "= Absorption{{{}}}, "
                ".maps = {{{}}}, .velocity_sources = {}, .pressure_source = {}, "
                ".velocity_extremes = {}, .pressure_extremes = {}, .whole_grid_tones = {}, "
                ".keeps_loss = {}",
                traits.dimensions, fmt::join(traits.points, ", "), traits.pitch, ends.low_end,
                ends.high_begin, ends.stored, traits.odd_rows, traits.stretched,
                traits.axisymmetric, traits.nonlinear, ordinal(traits.absorption),
                fmt::join(maps, ", "), traits.velocity_sources, traits.pressure_source,
                traits.velocity_extremes, traits.pressure_extremes, traits.whole_grid_tones,
                traits.keeps_loss));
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
         define("int", "lookahead", tiling.lookahead) + "}\n";
}

/// Only what a kernel depends on, so that others' changes do not evict it from the cache.
std::string specialisation(Pass pass, const Geometry& geometry, const Tiling& tiling) {
  const SlabTraits& traits = geometry.traits;
  if (pass == Pass::spread) return "";
  if (pass == Pass::sample) {
    return define_traits(
        {.dimensions = traits.dimensions, .points = {traits.points[0]}, .pitch = traits.pitch});
  }
  if (pass == Pass::energy) {
    SlabTraits used{.dimensions = traits.dimensions, .axisymmetric = traits.axisymmetric};
    if (traits.axisymmetric) used.points[0] = traits.points[0];
    std::ranges::copy(traits.maps, used.maps);
    return define_traits(used);
  }
  const std::string line = define_tiling(tiling, {tiling.block_threads(), tiling.least_blocks});
  if (works_on_rows(pass)) {
    return line + define_traits(traits) + define("RowWork", "work", ordinal(pass));
  }
  if (works_on_pencils(pass)) {
    return line + define("bool", "branches", branches(pass)) +
           define("int", "angle_halvings", geometry.angle_halvings) +
           define("int", "kept_begin", geometry.kept.begin) +
           define("int", "kept_end", geometry.kept.end) +
           define("Index", "plane_bins", geometry.own_pencils ? geometry.pencil_columns : 0);
  }
  return line + define("bool", "forward", pass == Pass::forward_y) +
         define("bool", "branches", branches(pass)) + define("int", "pitch", traits.pitch);
}

bool has_branch(const LineJobs& lines) {
  return std::any_of(lines.jobs, lines.jobs + lines.count,
                     [](const LineJob& job) { return job.branch != no_field; });
}

jit::Program program_in(const char* path) {
  jit::Program program{
      .name = path, .source = {}, .options = {"-std=c++20", "-default-device", "-ftz=true"}};
  for (jit::Header& file : kernel_sources()) {
    if (file.name == program.name) {
      program.source = std::move(file.text);
    } else if (!file.name.ends_with(".cu")) {
      program.headers.push_back(std::move(file));
    }
  }
  return program;
}

jit::Program specialised(const char* path, const std::string& definitions) {
  jit::Program program = program_in(path);
  program.headers.push_back(
      {"specialisation.cuh",
       formatted("#pragma once\nnamespace sonotile::core::gpu {{\n{}}}\n", definitions)});
  return program;
}

}  // namespace

Pass pass_of(const PencilStage& stage) {
  return has_branch(stage.lines) ? Pass::branching_pencils : Pass::pencils;
}

Pass inverse_pass_of(const PlaneStage& stage) {
  return has_branch(stage.before) ? Pass::branching_inverse_y : Pass::inverse_y;
}

std::vector<Pass> passes_of(std::span<const Stage> stages) {
  std::set<Pass> passes;
  for (const Stage& stage : stages) {
    if (const auto* plane = std::get_if<PlaneStage>(&stage)) {
      passes.insert(pass_of(plane->rows));
      if (plane->before.count > 0) passes.insert(inverse_pass_of(*plane));
      if (plane->after.count > 0) passes.insert(Pass::forward_y);
    } else if (const auto* pencil = std::get_if<PencilStage>(&stage)) {
      passes.insert(pass_of(*pencil));
    } else if (std::holds_alternative<SpreadStage>(stage)) {
      passes.insert(Pass::spread);
    } else {
      passes.insert(std::holds_alternative<SampleStage>(stage) ? Pass::sample : Pass::energy);
    }
  }
  return {passes.begin(), passes.end()};
}

jit::Program program_of(Pass pass, const Geometry& geometry, const Tiling& tiling) {
  return specialised(file_of(pass).path, specialisation(pass, geometry, tiling));
}

jit::Program program_of(RowWork work, const Geometry& geometry, const PlaneTiling& tiling) {
  const Block block{.threads = tiling.block_threads(),
                    .least_blocks = tiling.blocks,
                    .whole_stage = true,
                    .idle_threads = tiling.rows.block_threads() != tiling.block_threads() ||
                                    geometry.traits.points[1] % (2 * tiling.rows.lines) != 0};
  return specialised("gpu/kernels/planes.cu",
                     define_tiling(tiling.rows, block) + define_traits(geometry.traits) +
                         define("RowWork", "work", ordinal(work)) +
                         define_line("ColumnLine", tiling.columns) +
                         define("int", "column_lines", tiling.columns.lines));
}

jit::Program field_program() { return program_in("gpu/kernels/fields.cu"); }

std::string entry_of(Pass pass) { return file_of(pass).entry; }

}  // namespace sonotile::core::gpu
