#include <algorithm>

#include "engine/coupling.hpp"
#include "engine/radial.hpp"
#include "engine/tables.hpp"

namespace sonotile::core {
namespace {

/// Has a view of the slab's pencils for each Continuation.
class RadialCoupling final : public Coupling {
 public:
  explicit RadialCoupling(const Joint& joint) : Coupling(joint) {
    for (int continuation = 0; continuation < continuation_count; ++continuation) {
      views_.front().push_back(view_of(joint, static_cast<Continuation>(continuation)));
    }
  }

 protected:
  void run_pencils(const PencilStage& stage, bool /*in_groups_next*/) override {
    run_part(stage, ordinal(stage.continuation));
  }

 private:
  [[nodiscard]] PencilView view_of(const Joint& joint, Continuation continuation) const {
    const Grid& grid = joint.grid;
    const Slab& slab = slabs_.front();
    Backend& backend = slab.backend();
    const Index points = grid.axes[1].points;
    const std::vector<Image> line = continued_line(continuation, points);
    PencilView view = upload_line_tables(slab, grid, joint.wavenumber_scale, std::ssize(line),
                                         continuation != Continuation::periodic);
    set_columns(view, slab, grid, joint.wavenumber_scale, {0, slab.plane_columns()});
    view.kept_end = static_cast<int>(points);

    std::vector<float> signs(line.size());
    std::ranges::transform(line, signs.begin(), &Image::sign);
    view.taper = backend.copy_of(signs);
    std::vector<Bin*> rows(line.size());
    for (int field = 0; field < work_fields_; ++field) {
      std::ranges::transform(line, rows.begin(), [&](const Image& image) {
        return slab.view().work[field] + image.point * slab.plane_columns();
      });
      view.planes[field] = view.sources[field] = backend.copy_of(rows);
    }
    return view;
  }
};

}  // namespace

std::unique_ptr<Coupling> couple_radially(const Joint& joint) {
  return std::make_unique<RadialCoupling>(joint);
}

}  // namespace sonotile::core
