#include "app/ranks.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/console.hpp"
#include "model/error.hpp"

namespace sonotile {
namespace {

/// The same words mean different files in different folders.
std::string resolved(const std::string& path) {
  std::error_code error;
  const auto full =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : full.string();
}

std::vector<RankFiles> gather_files(const ferry::Communicator& world, const Options& options) {
  const std::vector<std::string> inputs = world.all_gather(resolved(options.input));
  const std::vector<std::string> outputs = world.all_gather(resolved(options.output));
  std::vector<RankFiles> files;
  files.reserve(inputs.size());
  for (std::size_t rank = 0; rank < inputs.size(); ++rank) {
    files.push_back({inputs[rank], outputs[rank]});
  }
  return files;
}

}  // namespace

Launch classify_launch(const std::vector<RankFiles>& files) {
  const auto like_first = [&](const RankFiles& rank) {
    return rank.input == files.front().input && rank.output == files.front().output;
  };
  if (std::ranges::all_of(files, like_first)) return Launch::one_run;
  std::set<std::string> outputs;
  for (const RankFiles& rank : files) {
    if (!outputs.insert(rank.output).second) {
      throw Error(
          "-o: several ranks would write '{}', but the ranks are not one run; give them all "
          "the same -i and -o, or each its own -o",
          rank.output);
    }
  }
  return Launch::independent_runs;
}

ferry::Communicator join_ranks(const Options& options) {
  if (options.mpi == "off") return ferry::Communicator::self();
  const bool demanded = options.mpi == "on";
  ferry::Communicator world =
      ferry::Communicator::world(demanded ? ferry::MpiUse::always : ferry::MpiUse::automatic);
  if (demanded || world.size() == 1) return world;

  try {
    const Launch launch = classify_launch(gather_files(world, options));
    // Letting go of the world ends MPI now, so that no run waits for another.
    return launch == Launch::one_run ? world : ferry::Communicator::self();
  } catch (const std::runtime_error& error) {
    // A rank that is still gathering hears of the failure from one that is not.
    world.report_failure(error.what());
    world.abort(error_line(error.what()));
  }
}

}  // namespace sonotile
