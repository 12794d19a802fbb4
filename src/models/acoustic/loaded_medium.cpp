#include "models/acoustic/loaded_medium.hpp"

#include "models/acoustic/layout.hpp"
#include "models/acoustic/schedule.hpp"

namespace sonotile::core::acoustic {

LoadedMedium::LoadedMedium(const Problem& problem, ProblemData& data, Team team, ThreadPool& pool,
                           const Recording* first_shot)
    : partition_(problem.grid, std::move(team)) {
  partition_.team.ranks.together([&] {
    for (const BackendMaker& make_backend : partition_.team.slabs) {
      Share share{make_backend(pool)};
      Backend& backend = *share.backend;
      const Range rows = rows_of(problem.grid, partition_.planes.at(shares_.size()));
      if (first_shot != nullptr) {
        const Traits traits = traits_of(problem, *first_shot, rows, backend.preferences());
        if (const auto likely = foresee_medium(problem, data, traits, rows)) {
          backend.anticipate(*likely, static_cast<int>(rows.size()),
                             example_stages(problem, *first_shot));
        }
      }
      share.medium = load_medium(problem, data, backend, rows);
      // Shots run on other streams.
      backend.finish();
      shares_.push_back(std::move(share));
    }
  });
}

}  // namespace sonotile::core::acoustic
