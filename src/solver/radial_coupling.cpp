#include <algorithm>

#include "physics/radial.hpp"
#include "solver/coupling.hpp"
#include "solver/tables.hpp"

namespace sonotile::core {
namespace {

/// Has a view of the slab's pencils for each Continuation.
class RadialCoupling final : public Coupling {
 public:
  RadialCoupling(const Problem& problem, std::span<Slab> slabs) : Coupling(slabs) {
    for (int continuation = 0; continuation < continuation_count; ++continuation) {
      views_.front().push_back(
          view_of(problem, slabs.front(), static_cast<Continuation>(continuation)));
    }
  }

  void run(const PencilStage& stage) override {
    for (const LineJob& job : std::span(stage.lines.jobs, stage.lines.count)) {
      run_part({.lines = {1, {job}}}, ordinal(job.continuation));
    }
  }

 private:
  static PencilView view_of(const Problem& problem, const Slab& slab, Continuation continuation) {
    Backend& backend = slab.backend();
    const Index points = problem.grid.axes[1].points;
    const std::vector<physics::Image> line = physics::continued_line(continuation, points);
    PencilView view = upload_line_tables(backend, problem, std::ssize(line),
                                         continuation != Continuation::periodic);
    set_columns(view, backend, problem, slab.traits().pitch, {0, slab.plane_columns()});
    view.kept_end = static_cast<int>(points);

    std::vector<float> signs(line.size());
    std::ranges::transform(line, signs.begin(), &physics::Image::sign);
    view.taper = backend.copy_of(signs);
    std::vector<Bin*> rows(line.size());
    for (int field = 0; field < work_field_count; ++field) {
      std::ranges::transform(line, rows.begin(), [&](const physics::Image& image) {
        return slab.view().work[field] + image.point * slab.plane_columns();
      });
      view.planes[field] = backend.copy_of(rows);
    }
    return view;
  }
};

}  // namespace

std::unique_ptr<Coupling> couple_radially(const Problem& problem, std::span<Slab> slabs) {
  return std::make_unique<RadialCoupling>(problem, slabs);
}

}  // namespace sonotile::core
