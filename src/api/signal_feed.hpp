#pragma once

#include <sonotile/shot.hpp>
#include <span>
#include <string_view>

#include "models/common/problem.hpp"

namespace sonotile::api {

/// One of the caller's signals, as a column for each element, weighted and delayed. If all elements
/// play alike, it has one column for them all.
class SignalFeed {
 public:
  SignalFeed(std::string_view name, const Field& signal, const Playback& playback, Index elements,
             double dt);

  [[nodiscard]] Index columns() const { return std::ssize(gains_); }
  /// Until the last delayed sample.
  [[nodiscard]] Index steps() const { return steps_; }

  void scale(Index column, float factor) { gains_[column] *= factor; }
  /// Fills `values` with one step of some columns.
  void read(Index step, core::Range columns, float* values) const;

 private:
  void set_delays(const std::vector<double>& delays, double dt);

  Field signal_;
  Index rows_ = 1;
  Index length_ = 0;
  Index steps_ = 0;
  std::vector<float> gains_;
  /// The whole steps of each column's delay. Empty if there are no delays.
  std::vector<Index> shifts_;
  /// For each column, a filter for the rest of its delay. Empty if all delays are whole.
  std::vector<float> taps_;
};

}  // namespace sonotile::api
