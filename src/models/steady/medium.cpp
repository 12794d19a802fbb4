#include "models/steady/medium.hpp"

#include "engine/field_loader.hpp"

namespace sonotile::core::steady {
namespace {

Prepare preparation(Prepare::Step step, const Scheme& scheme) {
  Prepare job;
  job.step = step;
  job.holds_air = scheme.holds_air;
  return job;
}

struct MediumLoader {
  const Problem& problem;
  ProblemData& data;
  const Scheme& scheme;
  const SlabSet& slabs;

  /// `place` gives where a slab keeps the field, without gaps.
  template <typename Place>
  void load(InputField field, const Place& place) const {
    slabs.ranks().together([&] {
      for (const Slab& slab : slabs.own()) {
        FieldLoader(problem.grid, slab.backend(), slab.rows())
            .load(source_of(problem, data, field), place(slab.view()));
      }
    });
  }

  void load_map(InputField field, Coefficient place) const {
    load(field,
         [&](const View& view) { return const_cast<float*>(view.maps[ordinal(place)].values); });
  }

  void check_resolution() const {
    TakeReading survey;
    survey.surveys = true;
    survey.holds_air = scheme.holds_air;
    const Reading slowest = slabs.read(survey);
    if (slowest.slowness == 0) return;
    require_resolved_at(problem.grid, scheme.frequency, 1 / slowest.slowness, slowest.point);
  }

  /// Sets the term field at the points where a quantity is held.
  void mark_held(Quantity quantity, float value) const {
    const std::vector<Index>& held = scheme.held.at(ordinal(quantity));
    const Tone marks{.points = held,
                     .phasors = std::vector<std::complex<float>>(held.size(), value)};
    slabs.ranks().together([&] {
      for (const Slab& slab : slabs.own())
        slab.run(kernels.scatter, {{}, slab.own_part(marks).points, term_field, {1, 0}});
    });
  }

  /// Leaves the term field as Prepare::Step::respond needs it.
  void mark_held_pressures() const {
    for (const Slab& slab : slabs.own()) slab.clear(term_field);
    slabs.run(kernels.prepare, preparation(Prepare::Step::mark_air, scheme));
    mark_held(Quantity::pressure, 1);
    for (int axis = 0; axis < problem.grid.dimensions(); ++axis) {
      slabs.transform_term(axis, {.buoyancy = AxisJob::Buoyancy::left_out,
                                  .first = Operator::identity,
                                  .second = Operator::blend});
    }
    mark_held(Quantity::pressure, -1);
  }

  /// Keeps an axis's buoyancy where its lines need it, and adds its share of lambda.
  void add_axis(int axis) const {
    load(staggered_density_along(axis), [](const View& view) { return view.real(0); });
    slabs.run(kernels.prepare, preparation(Prepare::Step::buoyancy, scheme));
    // Nothing flows by itself where the velocity is held.
    mark_held(velocity_along(axis), 0);
    if (axis == 0) slabs.run(kernels.prepare, preparation(Prepare::Step::keep_buoyancy, scheme));
    slabs.transform_term(axis, {.buoyancy = AxisJob::Buoyancy::stored,
                                .first = Operator::identity,
                                .second = Operator::bound});
    slabs.run(kernels.prepare, preparation(Prepare::Step::add_bound, scheme));
  }
};

}  // namespace

void load_medium(const Problem& problem, ProblemData& data, const Scheme& scheme,
                 const SlabSet& slabs) {
  const Slab& any = slabs.own().front();
  if (!any.varies(Coefficient::mobility)) return;
  const MediumLoader loader{problem, data, scheme, slabs};
  loader.load(InputField::density, [](const View& view) { return view.real(density_field); });
  loader.load_map(InputField::sound_speed, Coefficient::stiffness);
  loader.check_resolution();
  if (any.varies(Coefficient::friction))
    loader.load_map(InputField::absorption, Coefficient::friction);
  for (int axis = 0; any.varies(Coefficient::buoyancy) && axis < problem.grid.dimensions(); ++axis)
    loader.add_axis(axis);
  loader.mark_held_pressures();

  Prepare last = preparation(Prepare::Step::respond, scheme);
  last.tuning = tuning_of(problem.medium, scheme.frequency);
  last.bound = any.uniform_bound();
  slabs.run(kernels.prepare, last);
}

}  // namespace sonotile::core::steady
