#include "models/acoustic/loaded_medium.hpp"

#include "engine/field_loader.hpp"
#include "models/acoustic/layout.hpp"
#include "models/acoustic/schedule.hpp"

namespace sonotile::core::acoustic {

void anticipate_shot(const Problem& problem, const Recording& recording, ProblemData& data,
                     Range planes, const Preferences& preferences, const Planner& planner) {
  const Range rows = rows_of(problem.grid, planes);
  Traits traits = traits_of(problem, recording, whole_planes(problem.grid, planes), preferences);
  traits.order = planner.row_order(traits);
  if (const auto likely = foresee_medium(problem, data, traits, rows)) {
    planner.anticipate(*likely, static_cast<int>(rows.size()),
                       rows.size() == problem.grid.rows() && !problem.grid.axisymmetric(),
                       example_stages(problem, recording));
  }
}

LoadedMedium::LoadedMedium(const Problem& problem, ProblemData& data, Team team, ThreadPool& pool,
                           const Recording* first_shot)
    : partition_(problem.grid, std::move(team)) {
  partition_.team.ranks.together([&] {
    for (const BackendMaker& make_backend : partition_.team.slabs) {
      Share share{make_backend(pool)};
      Backend& backend = *share.backend;
      const Block& block = partition_.blocks.at(shares_.size());
      // A short load leaves too little time to be worth the guess.
      if (first_shot != nullptr && block.overlap == 0 &&
          block.row_count() >= 8 * rows_per_piece(problem.grid)) {
        anticipate_shot(problem, *first_shot, data, block.planes, backend.preferences(),
                        backend.planner());
      }
      share.medium = load_medium(problem, data, backend, block);
      // Shots run on other streams.
      backend.finish();
      shares_.push_back(std::move(share));
    }
  });
}

}  // namespace sonotile::core::acoustic
