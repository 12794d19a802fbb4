#pragma once

#include <ferry/communicator.hpp>
#include <memory>

#include "app/hardware.hpp"
#include "cli/console.hpp"
#include "cli/options.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"
#include "solver/simulation.hpp"

namespace sonotile {

/// Takes an input file to its output file, together with the other ranks.
///
/// Its parts outlive a failure, because taking them down is collective, and ranks that have
/// failed can only abort.
class Run {
 public:
  Run(const Options& options, ferry::Communicator ranks, Console& console);

  void execute();
  /// Removes the unfinished output.
  void abandon() { output_.reset(); }

 private:
  void load();
  void step();
  void report(const PhaseTimes& times);

  const Options& options_;
  ferry::Communicator ranks_;
  Console& console_;
  std::unique_ptr<InputFile> input_;
  Problem problem_;
  Recording recording_;
  std::unique_ptr<Hardware> hardware_;
  std::unique_ptr<ThreadPool> pool_;
  /// On rank 0 only.
  std::unique_ptr<OutputFile> output_;
  std::unique_ptr<Simulation> simulation_;
};

}  // namespace sonotile
