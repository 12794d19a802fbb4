#include "solver/loaded_medium.hpp"

#include <numeric>

#include "solver/layout.hpp"

namespace sonotile::core {

LoadedMedium::LoadedMedium(const Problem& problem, ProblemData& data, Team team, ThreadPool& pool,
                           const Recording* first_shot)
    : team_(std::move(team)) {
  const ferry::Communicator& ranks = team_.ranks;
  const std::vector<int> counts = ranks.all_gather_value(static_cast<int>(team_.slabs.size()));
  decomposition_ = {std::reduce(counts.begin(), counts.end()), team_.overlap};
  ranks.together([&] {
    check_decomposition(decomposition_, problem.grid);
    int number = std::reduce(counts.begin(), counts.begin() + ranks.rank());
    for (const BackendMaker& make_backend : team_.slabs) {
      Share share{planes_of(decomposition_, problem.grid, number++), make_backend(pool)};
      Backend& backend = *share.backend;
      const Range rows = rows_of(problem.grid, share.planes);
      if (first_shot != nullptr) {
        const SlabTraits traits = traits_of(problem, *first_shot, rows, backend.preferences());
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

}  // namespace sonotile::core
