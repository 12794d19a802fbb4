#pragma once

#include "app/heat_request.hpp"
#include "app/run.hpp"
#include "checkpoint/heat_checkpoint.hpp"

namespace sonotile::core {

/// `sonotile heat`: steps the temperature to the end, or to its next checkpoint.
class HeatRun final : public Run {
 public:
  using Run::Run;

  void execute() override;

 protected:
  [[nodiscard]] const Grid& output_grid() const override { return request_->problem().grid; }
  [[nodiscard]] std::vector<std::string> output_fields() const override {
    return request_->field_names();
  }
  void drop_output() noexcept override { output_.reset(); }

 private:
  [[nodiscard]] Index steps() const { return request_->problem().protocol.steps(); }
  [[nodiscard]] SavedState state();
  void open_input();
  void open_hardware();
  void create_output(const heat::Outputs& outputs);
  void start();
  void step();
  /// Gives the scalars that go with the fields.
  [[nodiscard]] std::vector<Scalar> write_results();
  void report(std::vector<Scalar> scalars);
  /// Collective. These read all of the input the first time.
  const InputDigests& digests();
  std::string identity();

  std::optional<HeatRequest> request_;
  std::optional<InputDigests> digests_;
  /// On rank 0 only.
  std::optional<HeatOutput> output_;
  std::optional<Checkpoint> checkpoint_;
  std::optional<heat::SlabSet> slabs_;
  std::optional<heat::Solver> solver_;
};

}  // namespace sonotile::core
