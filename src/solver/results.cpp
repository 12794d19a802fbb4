#include "solver/results.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "solver/accumulators.hpp"
#include "solver/field_loader.hpp"
#include "solver/layout.hpp"
#include "solver/root_work.hpp"
#include "solver/shared_file.hpp"

namespace sonotile::core {
namespace {

/// Rank 0 gets each rank's values in turn, so that it never holds them all.
template <typename T, typename Take>
void send_to_root(const ferry::Communicator& ranks, const std::vector<T>& own, const Take& take) {
  const std::vector<std::size_t> sizes = ranks.all_gather_value(own.size());
  if (ranks.rank() != 0) {
    ranks.send(0, own.data(), sizeof(T) * own.size());
    return;
  }
  take(0, own);
  std::vector<T> values;
  for (int rank = 1; rank < ranks.size(); ++rank) {
    values.resize(sizes[rank]);
    ranks.receive(rank, values.data(), sizeof(T) * values.size());
    take(rank, values);
  }
}

}  // namespace

Results::Results(const Problem& problem, const Recording& recording, std::span<const Slab> slabs,
                 ferry::Communicator ranks)
    : problem_(problem), recording_(recording), slabs_(slabs), ranks_(std::move(ranks)) {
  std::vector<Index> numbers;
  for (const Slab& slab : slabs) {
    if (ranks_.rank() == 0) break;
    numbers.insert(numbers.end(), slab.sensor_numbers().begin(), slab.sensor_numbers().end());
  }
  send_to_root(ranks_, numbers, [&](int /*rank*/, const std::vector<Index>& theirs) {
    sensor_numbers_.push_back(theirs);
  });
}

std::span<const float> Results::in_mask_order(Index rows, const SensorRow& row_of) {
  const Index sensors = problem_.sensors.size();
  const auto put = [&](Index row, std::span<const Index> numbers, const float* value) {
    float* ordered = ordered_.data() + row * sensors;
    if (problem_.sensors.elements) {
      for (const Index number : numbers) ordered[number] += *value++;
    } else {
      for (const Index number : numbers) ordered[number] = *value++;
    }
  };
  // Rank 0 puts its own values straight in their places, and the others pack theirs.
  own_.clear();
  if (ranks_.rank() == 0) {
    if (problem_.sensors.elements) ordered_.clear();
    ordered_.resize(rows * sensors);
  } else {
    std::size_t own_sensors = 0;
    for (const Slab& slab : slabs_) own_sensors += slab.sensor_numbers().size();
    own_.reserve(rows * own_sensors);
  }
  for (Index row = 0; row < rows; ++row) {
    for (const Slab& slab : slabs_) {
      const std::span<const float> values = row_of(slab, row);
      if (ranks_.rank() == 0) {
        put(row, slab.sensor_numbers(), values.data());
      } else {
        own_.insert(own_.end(), values.begin(), values.end());
      }
    }
  }
  send_to_root(ranks_, own_, [&](int rank, const std::vector<float>& theirs) {
    const std::vector<Index>& numbers = sensor_numbers_[rank];
    for (Index row = 0; row < rows; ++row) put(row, numbers, theirs.data() + row * numbers.size());
  });
  return ordered_;
}

void Results::deliver(Index values, const std::function<void()>& write) const {
  // Even compressed, fewer take well under a second, so the other ranks need not hear of them.
  constexpr Index many_values = Index{1} << 20;
  if (values >= many_values) {
    on_root(ranks_, write);
  } else if (ranks_.rank() == 0) {
    write();
  }
}

void Results::write_series(const Batch& batch, ResultSink* sink) {
  const Index first = recording_.first_step;
  const Range sampled{std::max(batch.steps.begin, first), batch.steps.end};
  if (sampled.size() <= 0) return;
  for (const Result result : series_results(problem_.grid, recording_)) {
    const std::span<const float> values =
        in_mask_order(sampled.size(), [&](const Slab& slab, Index row) {
          return slab.samples(batch, sampled.begin + row, result);
        });
    deliver(sampled.size() * problem_.sensors.size(), [&] {
      if (sink != nullptr)
        sink->write_series(result, {sampled.begin - first, sampled.end - first}, values);
    });
  }
}

std::span<const float> Results::gather(
    const std::function<std::vector<float>(const Slab&)>& values_of) {
  std::vector<float> values;
  return in_mask_order(1, [&](const Slab& slab, Index /*row*/) {
    values = values_of(slab);
    return std::span<const float>(values);
  });
}

std::vector<float> Results::tone_of_elements(Result result) {
  const auto part = [&](Measure measure) {
    const std::span<const float> sums = gather([&](const Slab& slab) {
      return sums_of({result.quantity, measure, result.harmonic}, slab.backend(), slab.view());
    });
    return std::vector(sums.begin(), sums.end());
  };
  std::vector<float> values = part(Measure::amplitude);
  std::ranges::transform(values, part(Measure::phase), values.begin(), [&](float x, float y) {
    return result.measure == Measure::amplitude ? std::hypot(x, y) : std::atan2(y, x);
  });
  return values;
}

void Results::write_summaries(ResultSink* sink) {
  for (const Result result : summary_results(problem_.grid, recording_)) {
    std::vector<float> tone;
    if (problem_.sensors.elements) tone = tone_of_elements(result);
    const std::span<const float> values =
        problem_.sensors.elements ? tone
                                  : gather([&](const Slab& slab) { return slab.summary(result); });
    diverge_together(ranks_, [&] { require_finite(values, name_of(result)); });
    deliver(problem_.sensors.size(), [&] {
      if (sink != nullptr) sink->write_summary(result, values);
    });
  }
}

void Results::write_fields(ResultSink* sink) {
  for (const Result result : field_results(problem_.grid, recording_)) {
    if (ranks_.size() == 1 && sink != nullptr && sink->reads_backend_memory()) {
      write_from_backends(result, *sink);
    } else if (!write_in_place(result, sink)) {
      write_through_root(result, sink);
    }
  }
}

void Results::write_from_backends(Result result, ResultSink& sink) const {
  for (const Slab& slab : slabs_) {
    const float* field = slab.field(result);
    slab.backend().finish();
    sink.write_field(result, slab.rows(), {field, static_cast<std::size_t>(slab.view().points)});
  }
}

/// Each slab writes its own rows, if the result is not compressed and every rank sees the file.
bool Results::write_in_place(Result result, ResultSink* sink) {
  FileRegion region =
      (sink != nullptr ? sink->locate(result) : std::nullopt).value_or(FileRegion{});
  if (!region.path.empty()) region.path = std::filesystem::absolute(region.path);
  region = {ranks_.broadcast(region.path), ranks_.broadcast_value(region.offset)};
  std::error_code error;
  const std::vector<int> seen =
      ranks_.all_gather_value(std::filesystem::exists(region.path, error) ? 1 : 0);
  if (std::ranges::count(seen, 0) > 0) return false;

  const Index row_bytes = Index{sizeof(float)} * problem_.grid.axes[0].points;
  SharedFile file(region.path, ranks_);
  ranks_.together([&] {
    for (const Slab& slab : slabs_) {
      file.write(region.offset + slab.rows().begin * row_bytes, slab.backend(), slab.field(result),
                 slab.rows().size() * row_bytes);
    }
  });
  file.flush();
  if (sink != nullptr) sink->mark_written(result);
  return true;
}

/// All ranks follow piece by piece, because compressing a whole field could outlast their timeout.
void Results::write_through_root(Result result, ResultSink* sink) {
  const Index length = problem_.grid.axes[0].points;
  const Index piece = rows_per_piece(problem_.grid);
  const auto pass_on = [&](int owner, const Slab* slab, const float* field, Range rows) {
    own_.resize(rows.size() * length);
    const std::size_t bytes = sizeof(float) * own_.size();
    if (slab != nullptr) {
      slab->backend().download(own_.data(), field + (rows.begin - slab->rows().begin) * length,
                               bytes);
      if (owner != 0) ranks_.send(0, own_.data(), bytes);
    } else if (ranks_.rank() == 0) {
      ranks_.receive(owner, own_.data(), bytes);
    }
    ranks_.together([&] {
      if (sink != nullptr) sink->write_field(result, rows, own_);
    });
  };

  const std::vector<std::size_t> counts = ranks_.all_gather_value(slabs_.size());
  for (int owner = 0; owner < ranks_.size(); ++owner) {
    for (std::size_t number = 0; number < counts[owner]; ++number) {
      const Slab* slab = owner == ranks_.rank() ? &slabs_[number] : nullptr;
      const Range rows = ranks_.broadcast_value(slab != nullptr ? slab->rows() : Range{}, owner);
      const float* field = slab != nullptr ? slab->field(result) : nullptr;
      for (Index row = rows.begin; row < rows.end; row += piece) {
        pass_on(owner, slab, field, {row, std::min(rows.end, row + piece)});
      }
    }
  }
}

}  // namespace sonotile::core
