#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sonotile/error.hpp"
#include "sonotile/hardware.hpp"
#include "sonotile/medium.hpp"
#include "sonotile/steady.hpp"

namespace sonotile {

struct SimulationOptions {
  /// In seconds. Empty means cfl times the smallest spacing over the largest speed, or less if that
  /// would be unstable.
  std::optional<double> dt;
  /// Empty means 0.3, or in an elastic medium 0.1.
  std::optional<double> cfl;
  /// The speed at which the time step is exact. Empty means the largest.
  std::optional<double> c_ref;
  HardwareOptions hardware;
  /// `MPI_Comm_c2f` of the ranks that share the simulation. They then make every call together,
  /// with the same arguments, and each gets every result. Destroy it before `MPI_Finalize`.
  std::optional<int> mpi_communicator;
};

/// Is called on the caller's thread between steps, with the steps that are done and their total.
/// A steady state counts periods, and its total is 0 unless it has `max_periods`.
/// If it returns false, the call ends with ErrorKind::cancelled.
using Progress = std::function<bool(Index done, Index total)>;

/// One dataset of a k-Wave input file. Only one of its lists has values.
struct InputDataset {
  std::string name;
  /// In the file's order, with the fastest dimension last.
  std::array<Index, 3> shape{1, 1, 1};
  std::vector<float> reals;
  std::vector<Index> integers;
};

/// A medium that is loaded once, and runs any number of shots. One thread at a time may use it.
class SONOTILE_API Simulation {
 public:
  Simulation(const Grid& grid, const Medium& medium, const SimulationOptions& options = {});
  Simulation(Simulation&&) noexcept;
  Simulation& operator=(Simulation&&) noexcept;
  ~Simulation();

  [[nodiscard]] double dt() const;
  [[nodiscard]] double c_ref() const;
  /// The number of steps whose samples span 0 to `duration` seconds.
  [[nodiscard]] Index steps_for(double duration) const;
  /// As in "GPU 0 (NVIDIA H100)". For the CPU, it says why no GPU is used.
  [[nodiscard]] std::string hardware() const;
  /// About the choice of hardware.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

  [[nodiscard]] Result run(const Shot& shot, const Progress& progress = {});

  /// Gives each GPU or rank its own shots, and several at a time on a small grid. `deliver` gets
  /// the results in order, on the caller's thread. If a shot fails, those before it are delivered.
  void run_many(const std::vector<Shot>& shots, const std::function<void(Result)>& deliver,
                const Progress& progress = {});
  /// How many shots keep all the hardware busy.
  [[nodiscard]] int shots_at_once() const;

  /// Estimates the initial pressure, in Pa, from `data` of shape (sensors, samples). A Mask holds
  /// its points at the reversed data. An Array plays them additively, and weights each element for
  /// the part of the surface that it stands for; if that is closed, the image is 0 outside it.
  /// Iterations of conjugate gradients then fit the estimate to the data, with two runs each.
  [[nodiscard]] Field time_reversal(const Where& sensors, const Field& data, int iterations = 0,
                                    const Progress& progress = {});

  /// Iterates until the field has settled, with no error from a time step. Points lighter than
  /// 10 kg/m^3 are air, and reflect. It takes the place of the shots' medium in memory.
  [[nodiscard]] SteadyField steady(const std::vector<PhasorSource>& sources, double frequency,
                                   const SteadyOptions& options = {},
                                   const Progress& progress = {});
  /// Unit phasors that bring the elements into phase at the target, from the steady state of a
  /// point source there.
  [[nodiscard]] Phasors focus(const Where& elements, const Coordinates& target, double frequency,
                              const Progress& progress = {});

  /// Gives `write` the datasets of a k-Wave input file for the shot, one at a time. Returns the
  /// flags that make the command line record the same results.
  std::string describe_input(const Shot& shot, const std::function<void(InputDataset)>& write);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace sonotile
