#pragma once

#include "app/host_admission.hpp"
#include "app/run.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"

namespace sonotile::core {

/// What the solvers of k-Wave's wave files share: the input and the output.
class KWaveRun : public Run {
 public:
  using Run::Run;

 protected:
  [[nodiscard]] const Grid& output_grid() const final { return problem_.grid; }
  [[nodiscard]] std::vector<std::string> output_fields() const final;
  void drop_output() noexcept final { output_.reset(); }

  void open_input();
  /// Also creates the output.
  void open_hardware(const SlabFootprint& footprint, GpuHooks hooks = {});
  /// Once the medium is loaded.
  void gather_extremes();
  [[nodiscard]] RunRecord wave_record(const Decomposition& decomposition,
                                      const Traffic& traffic) const;
  void publish_wave(const RunRecord& record);

  std::unique_ptr<InputFile> input_;
  Problem problem_;
  Recording recording_;
  std::unique_ptr<HostAdmission> admission_;
  /// On rank 0 only.
  std::unique_ptr<OutputFile> output_;
  MediumExtremes medium_;

 private:
  void create_output(const Recording& recording, int deflate_level);
};

}  // namespace sonotile::core
