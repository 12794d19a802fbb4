// The plane and pencil stages, compiled once for each instruction set.

#include "cpu/kernels.hpp"
#include "cpu/kernels/rows.hpp"
#include "stages/pencil_work.hpp"
#include "stages/row_work.hpp"

namespace sonotile::cpu::SONOTILE_ISA {
namespace {

constexpr Index pencil_vectors = pencil_task_floats / (2 * lanes);

void multiply(Lines in, const Bin* table, Lines out, int length) {
  for (int i = 0; i < length; ++i) out.set(i, in.get(i) * table[i]);
}

void prefetch(const Bins* bins, Index count) {
  const auto* bytes = reinterpret_cast<const char*>(bins);
  for (Index i = 0; i < count * Index{sizeof(Bins)}; i += 64) __builtin_prefetch(bytes + i, 1, 2);
}

/// The transforms along y of one plane.
class Columns {
 public:
  Columns(const Context& context, int first_row, Bins* scratch)
      : context_(context),
        first_row_(first_row),
        length_(context.y.length),
        blocks_(context.traits.pitch / lanes),
        transform_(context.y, scratch) {}

  void inverse(const LineJob& job) const {
    prefetch(plane(job.field), blocks_ * length_);
    for (Index block = 0; block < blocks_; ++block) {
      const Lines lines(plane(job.field) + block, blocks_);
      if (job.branch != no_field) {
        const Lines branch(plane(job.branch) + block, blocks_);
        multiply(lines, context_.slab.axes[1].factors[job.factor], branch, length_);
        transform_.inverse(branch, branch);
      }
      transform_.inverse(lines, lines);
    }
  }

  void forward(const LineJob& job) const {
    for (Index block = 0; block < blocks_; ++block) {
      const Lines lines(plane(job.field) + block, blocks_);
      transform_.forward(lines, lines);
      if (const Bin* table = context_.slab.axes[1].factors[job.factor]) {
        multiply(lines, table, lines, length_);
      }
    }
  }

 private:
  [[nodiscard]] Bins* plane(int field) const {
    return reinterpret_cast<Bins*>(context_.slab.work[field]) + first_row_ * blocks_;
  }

  const Context& context_;
  Index first_row_;
  int length_;
  Index blocks_;
  LineTransform transform_;
};

void work_on(const Rows& rows, const RowJob& job) {
  switch (job.work) {
    case RowWork::velocity:
      rows.each_axis([&](int axis) { row_work::update_velocity(rows, job, axis); });
      break;
    case RowWork::density:
      row_work::update_density(rows, job);
      break;
    case RowWork::pressure:
      row_work::update_pressure(rows, job);
      break;
    case RowWork::analyse:
      row_work::analyse(rows, job);
      break;
    case RowWork::synthesise:
      row_work::synthesise(rows, job);
      break;
  }
}

void plane(const Context& context, const PlaneStage& stage, const Frame& frame, int first_row,
           int end_row, float* scratch) {
  auto* bins = reinterpret_cast<Bins*>(scratch);
  const Columns columns(context, first_row, bins);
  for (int job = 0; job < stage.before.count; ++job) columns.inverse(stage.before.jobs[job]);
  for (int row = first_row; row < end_row; row += Rows::most) {
    const int count = end_row - row < Rows::most ? end_row - row : Rows::most;
    work_on(Rows(context, frame, row, count, bins), stage.rows);
  }
  for (int job = 0; job < stage.after.count; ++job) columns.forward(stage.after.jobs[job]);
}

/// Gathers the task's lines, so that each plane is visited once each way and the transforms
/// work in the cache.
void pencil(const Context& context, const PencilView& view, const LineJob& job, Index task,
            float* scratch) {
  const int length = view.length;
  const Index first = task * pencil_vectors;
  const Index left = view.columns / lanes - first;
  const Index count = left < pencil_vectors ? left : pencil_vectors;
  // The odd spacing keeps the lines out of one another's cache sets.
  const Index spacing = length | 1;
  auto* tile = reinterpret_cast<Bins*>(scratch);
  Bins* branch_tile = tile + pencil_vectors * spacing;
  const LineTransform transform(context.pencil, branch_tile + pencil_vectors * spacing);
  const auto in_plane = [&](int field, int position) {
    return reinterpret_cast<Bins*>(view.planes[field][position]) + first;
  };
  constexpr int lookahead = 4;

  for (int i = 0; i < length; ++i) {
    if (i + lookahead < length) prefetch(in_plane(job.field, i + lookahead), count);
    const Bins* bins = in_plane(job.field, i);
    const float weight = view.taper != nullptr ? view.taper[i] : 1;
    for (Index v = 0; v < count; ++v) tile[v * spacing + i] = scaled(bins[v], weight);
  }
  for (Index v = 0; v < count; ++v) {
    Bins* bins = tile + v * spacing;
    const Lines lines(bins);
    if (view.twist != nullptr) multiply(lines, view.twist, lines, length);
    transform.forward(lines, lines);
    const Floats across = load(view.column_angles + (first + v) * lanes);
    pencil_work::filter<Math>(job, length, view.angle_halvings, [&](const auto& f) {
      for (int k = 0; k < length; ++k) f(bins[k], across + view.line_angles[k]);
    });
    const Lines factored(job.branch == no_field ? bins : branch_tile + v * spacing);
    if (const Bin* table = view.factors[job.factor]) multiply(lines, table, factored, length);
    if (job.branch != no_field) transform.inverse(factored, factored);
    transform.inverse(lines, lines);
  }
  const auto scatter = [&](const Bins* from, int field) {
    for (int i = view.kept_begin; i < view.kept_end; ++i) {
      if (i + lookahead < view.kept_end) prefetch(in_plane(field, i + lookahead), count);
      Bins* bins = in_plane(field, i);
      if (view.twist == nullptr) {
        for (Index v = 0; v < count; ++v) bins[v] = from[v * spacing + i];
      } else {
        for (Index v = 0; v < count; ++v)
          bins[v] = from[v * spacing + i] * conjugate(view.twist[i]);
      }
    }
  };
  scatter(tile, job.field);
  if (job.branch != no_field) scatter(branch_tile, job.branch);
}

Index scratch_floats(const Context& context) {
  const Index for_pencils = 2 * pencil_vectors * (context.pencil.length | 1) +
                            LineTransform::scratch_bins(context.pencil);
  const Index for_planes = Rows::scratch_bins(context) + LineTransform::scratch_bins(context.y);
  return (for_pencils > for_planes ? for_pencils : for_planes) * 2 * lanes;
}

}  // namespace

Kernels kernels() { return {lanes, scratch_floats, plane, pencil}; }

}  // namespace sonotile::cpu::SONOTILE_ISA
