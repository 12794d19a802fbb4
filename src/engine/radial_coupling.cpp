#include <algorithm>

#include "engine/coupling.hpp"
#include "engine/radial.hpp"
#include "engine/tables.hpp"

namespace sonotile::core {
namespace {

/// Has a view of the slab's pencils for each Continuation.
class RadialCoupling final : public Coupling {
 public:
  RadialCoupling(const Grid& grid, const Slabs& slabs, double wavenumber_scale)
      : Coupling(slabs, wavenumber_scale) {
    for (int continuation = 0; continuation < continuation_count; ++continuation) {
      views_.front().push_back(
          view_of(grid, slabs.front(), static_cast<Continuation>(continuation)));
    }
  }

  void run(const PencilStage& stage) override { run_part(stage, ordinal(stage.continuation)); }

 private:
  [[nodiscard]] PencilView view_of(const Grid& grid, const Slab& slab,
                                   Continuation continuation) const {
    Backend& backend = slab.backend();
    const Index points = grid.axes[1].points;
    const std::vector<Image> line = continued_line(continuation, points);
    PencilView view = upload_line_tables(backend, grid, wavenumber_scale_, std::ssize(line),
                                         continuation != Continuation::periodic);
    set_columns(view, backend, grid, wavenumber_scale_, slab.traits().pitch,
                {0, slab.plane_columns()});
    view.kept_end = static_cast<int>(points);

    std::vector<float> signs(line.size());
    std::ranges::transform(line, signs.begin(), &Image::sign);
    view.taper = backend.copy_of(signs);
    std::vector<Bin*> rows(line.size());
    for (int field = 0; field < work_fields_; ++field) {
      std::ranges::transform(line, rows.begin(), [&](const Image& image) {
        return slab.view().work[field] + image.point * slab.plane_columns();
      });
      view.planes[field] = backend.copy_of(rows);
    }
    return view;
  }
};

}  // namespace

std::unique_ptr<Coupling> couple_radially(const Grid& grid, const Slabs& slabs,
                                          double wavenumber_scale) {
  return std::make_unique<RadialCoupling>(grid, slabs, wavenumber_scale);
}

}  // namespace sonotile::core
