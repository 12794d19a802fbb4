#include "checkpoint/checkpoint.hpp"

#include <algorithm>
#include <charconv>
#include <ferry/storage.hpp>
#include <filesystem>

#include "model/error.hpp"
#include "solver/root_work.hpp"
#include "solver/shared_file.hpp"

namespace sonotile::core {
namespace {

constexpr Index piece_bytes = Index{4} << 20;

constexpr std::array<std::pair<const char*, double PhaseTimes::*>, 5> timed_phases{{
    {"seconds_total", &PhaseTimes::total},
    {"seconds_loading", &PhaseTimes::data_loading},
    {"seconds_preparing", &PhaseTimes::pre_processing},
    {"seconds_stepping", &PhaseTimes::simulation},
    {"seconds_writing", &PhaseTimes::post_processing},
}};

/// A checkpoint of commit 5d8bce8 has none of these attributes.
constexpr std::array<std::pair<const char*, double physics::EnergyBudget::*>, 2> energy_values{{
    {"energy_allowance", &physics::EnergyBudget::allowance},
    {"energy_peak", &physics::EnergyBudget::peak},
}};
constexpr const char* sums_attribute = "first_steady_step";

std::string hex(Checksum sum) { return formatted("{:016x}", sum); }
std::string checksum_name(const StoredArray& array) { return "checksum_" + array.name; }
std::string digest_name(std::size_t part) { return formatted("input_{}", input_parts.at(part)); }

/// 0 if the text is no number.
template <typename Number>
Number number_in(const std::string& text) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// Only rank 0 gets the totals.
void add_up(const ferry::Communicator& ranks, std::span<Checksum> sums) {
  const std::vector<Checksum> all = ranks.gather_values<Checksum>(sums);
  std::ranges::fill(sums, 0);
  for (std::size_t i = 0; i < all.size(); ++i) sums[i % sums.size()] += all[i];
}

std::vector<Index> from_root(const ferry::Communicator& ranks, const std::vector<Index>& values,
                             std::size_t count) {
  std::vector<Index> received(count);
  for (std::size_t i = 0; i < count; ++i) {
    received[i] = ranks.broadcast_value(ranks.rank() == 0 ? values[i] : 0);
  }
  return received;
}

template <typename Visit>
void in_pieces(Range records, Index record_bytes, const Visit& visit) {
  const Index piece = ceil_div(piece_bytes, record_bytes);
  for (Index first = records.begin; first < records.end; first += piece) {
    visit(Range{first, std::min(records.end, first + piece)});
  }
}

ferry::FileRange range_of(Index offset, std::size_t bytes) {
  return {static_cast<std::uint64_t>(offset), bytes};
}

// Each call of a mover but field() leaves in its buffer what is to be checksummed.

struct Saver {
  SharedFile& file;
  OutputFile* output;

  void field(Backend& backend, const Holding& holding, Index offset, Index bytes) const {
    file.write(offset, backend, holding.memory, bytes);
  }
  void piece(Backend& backend, const Holding& holding, Range records, Index offset,
             std::span<std::byte> bytes) const {
    download(backend, holding, records, bytes);
    file.write(offset, bytes);
  }
  void series(Result result, Range samples, Index offset, std::span<float> values) const {
    output->read_series(result, samples, values);
    file.write(offset, std::as_bytes(values));
  }
  void end_array() const { file.complete(); }
};

struct Restorer {
  const ferry::File& file;
  const std::string& path;
  OutputFile* output;

  void field(Backend& backend, const Holding& holding, Index offset, std::size_t bytes) const {
    backend.read({path, offset}, holding.memory, bytes);
  }
  void piece(Backend& backend, const Holding& holding, Range records, Index offset,
             std::span<std::byte> bytes) const {
    file.read(bytes.data(), range_of(offset, bytes.size()));
    upload(backend, holding, records, bytes);
  }
  void series(Result result, Range samples, Index offset, std::span<float> values) const {
    file.read(values.data(), range_of(offset, values.size_bytes()));
    output->write_series(result, samples, values);
  }
  void end_array() const {}
};

template <typename Mover>
Checksum move_holding(const Mover& mover, const StateArray& array, Index offset, Backend& backend,
                      const Holding& holding) {
  const Index width = array.stored.record_bytes();
  if (array.direct)
    mover.field(backend, holding, offset + holding.records.begin * width,
                holding.records.size() * width);
  std::vector<std::byte> bytes;
  Checksum sum = 0;
  in_pieces(holding.records, width, [&](Range records) {
    bytes.resize(records.size() * width);
    if (array.direct) {
      download(backend, holding, records, bytes);
    } else {
      mover.piece(backend, holding, records, offset + records.begin * width, bytes);
    }
    sum += checksum_of(bytes, width, records.begin);
  });
  return sum;
}

}  // namespace

Checkpoint::Checkpoint(std::string path, const Problem& problem, Recording& recording,
                       const std::string& method, const InputDigests& digests,
                       std::optional<Permissions> permissions, ferry::Communicator ranks)
    : path_(std::move(path)),
      problem_(problem),
      recording_(recording),
      ranks_(std::move(ranks)),
      options_(spell_recording(recording) + method),
      digests_(digests),
      permissions_(std::move(permissions)) {
  on_root(ranks_, [&] { found_ = inspect(); });
  found_ = ranks_.broadcast_value(found_);
  if (found_.has_older_sums && found_.steps > first_step_of_steady_sums(problem, recording)) {
    recording.continues_older_sums = true;
    recording.first_steady_step = recording.first_step;
  }
  state_ = state_arrays(problem, recording);

  std::optional<CheckpointWriter> trial;
  on_root(ranks_, [&] {
    require_room_for_checkpoints(path_, stored_arrays(state_, problem_.steps - 1), 2);
    trial.emplace(path_, std::vector<StoredArray>(), permissions_);
  });
  (void)share(trial);
}

std::string Checkpoint::share(const std::optional<CheckpointWriter>& writer) const {
  std::string pending = ranks_.broadcast(writer ? writer->pending_path() : "");
  ranks_.together([&] {
    if (std::error_code error; !std::filesystem::exists(pending, error)) {
      throw Error("checkpoint file '{}' is not on a file system that rank {} shares with rank 0",
                  path_, ranks_.rank());
    }
  });
  return pending;
}

Milestone Checkpoint::inspect() const {
  std::error_code error;
  if (std::filesystem::status(path_, error).type() == std::filesystem::file_type::not_found)
    return {};
  const CheckpointReader file(path_);
  const auto refuse = [&](const std::string& difference) {
    throw Error(
        "checkpoint file '{}' belongs to another run: {}; repeat that run's command, or remove the "
        "file to start afresh",
        path_, difference);
  };
  if (const std::string steps = file.attribute("Nt"); steps != std::to_string(problem_.steps)) {
    refuse(
        formatted("that had {} steps (Nt or --benchmark), and this has {}", steps, problem_.steps));
  }
  for (std::size_t part = 0; part < input_parts.size(); ++part) {
    if (file.attribute(digest_name(part)) != hex(digests_.at(part))) {
      refuse(formatted("the inputs differ in their {}", describe_input_part(part)));
    }
  }
  if (const std::string options = file.attribute("options"); options != options_) {
    refuse(formatted("that had the flags '{}', and this has '{}'", options, options_));
  }
  Milestone found{number_in<Index>(file.attribute("t_index"))};
  if (found.steps < 1 || found.steps >= problem_.steps) {
    throw Error("checkpoint file '{}' is damaged: t_index is '{}'", path_,
                file.attribute("t_index"));
  }
  for (const auto& [name, phase] : timed_phases)
    found.times.*phase = number_in<double>(file.attribute(name));
  for (const auto& [name, value] : energy_values) {
    if (file.has_attribute(name)) found.energy.*value = number_in<double>(file.attribute(name));
  }
  found.has_older_sums =
      (recording_.has_tones() || recording_.has_means()) && !file.has_attribute(sums_attribute);
  return found;
}

std::vector<StoredArray> Checkpoint::stored_arrays(std::span<const StateArray> state,
                                                   Index steps) const {
  std::vector<StoredArray> arrays;
  arrays.reserve(state.size());
  for (const StateArray& array : state) arrays.push_back(array.stored);
  if (steps <= recording_.first_step) return arrays;
  for (const Result result : series_results(problem_.grid, recording_)) {
    arrays.push_back({name_of(result), {steps - recording_.first_step, problem_.sensors.size()}});
  }
  return arrays;
}

template <typename Mover>
std::vector<Checksum> Checkpoint::move_arrays(std::span<const StateArray> state, Index steps,
                                              std::span<const Slab> slabs,
                                              const std::vector<Index>& offsets,
                                              const Mover& mover) const {
  const std::vector<StoredArray> arrays = stored_arrays(state, steps);
  std::vector<Checksum> sums(arrays.size());
  for (std::size_t a = 0; a < state.size(); ++a) {
    ranks_.together([&] {
      for (const Slab& slab : slabs) {
        for (const Holding& holding : state[a].holdings(slab)) {
          sums[a] += move_holding(mover, state[a], offsets[a], slab.backend(), holding);
        }
      }
    });
    mover.end_array();
  }

  const std::vector<Result> series = series_results(problem_.grid, recording_);
  std::vector<float> values;
  for (std::size_t a = state.size(); a < arrays.size(); ++a) {
    const Index width = arrays[a].record_bytes();
    on_root(ranks_, [&] {
      in_pieces({0, arrays[a].records()}, width, [&](Range samples) {
        values.resize(samples.size() * problem_.sensors.size());
        mover.series(series[a - state.size()], samples, offsets[a] + samples.begin * width, values);
        sums[a] += checksum_of(std::as_bytes(std::span(values)), width, samples.begin);
      });
    });
  }
  add_up(ranks_, sums);
  return sums;
}

void Checkpoint::restore(std::span<const Slab> slabs, OutputFile* output) const {
  std::vector<StateArray> state = state_;
  // Older sums that the run does not continue lie before its window.
  if (found_.has_older_sums && !recording_.continues_older_sums) {
    std::erase_if(state, [](const StateArray& array) { return array.steady; });
  }
  const std::vector<StoredArray> arrays = stored_arrays(state, found_.steps);
  std::optional<CheckpointReader> reader;
  std::vector<Index> offsets;
  on_root(ranks_, [&] {
    reader.emplace(path_);
    for (const StoredArray& array : arrays) offsets.push_back(reader->offset(array));
  });
  offsets = from_root(ranks_, offsets, arrays.size());
  std::optional<ferry::File> file;
  ranks_.together([&] { file.emplace(path_, ferry::Access::read); });

  const std::vector<Checksum> sums =
      move_arrays(state, found_.steps, slabs, offsets, Restorer{*file, path_, output});
  on_root(ranks_, [&] {
    for (std::size_t a = 0; a < arrays.size(); ++a) {
      if (reader->attribute(checksum_name(arrays[a])) == hex(sums[a])) continue;
      throw Error(
          "checkpoint file '{}' is damaged: {} does not match its checksum; restore a copy, or "
          "remove the file to start afresh",
          path_, arrays[a].name);
    }
  });
}

void Checkpoint::save(const Milestone& reached, std::span<const Slab> slabs,
                      OutputFile* output) const {
  const std::vector<StoredArray> arrays = stored_arrays(state_, reached.steps);
  std::optional<CheckpointWriter> writer;
  on_root(ranks_, [&] { writer.emplace(path_, arrays, permissions_); });
  const std::string pending = share(writer);
  const std::vector<Index> offsets =
      from_root(ranks_, writer ? writer->offsets() : std::vector<Index>(), arrays.size());
  SharedFile file(pending, ranks_);
  const std::vector<Checksum> sums =
      move_arrays(state_, reached.steps, slabs, offsets, Saver{file, output});
  file.flush();

  on_root(ranks_, [&] {
    std::vector<Attribute> attributes{{"t_index", std::to_string(reached.steps)},
                                      {"Nt", std::to_string(problem_.steps)},
                                      {"options", options_}};
    for (std::size_t part = 0; part < input_parts.size(); ++part)
      attributes.push_back({digest_name(part), hex(digests_.at(part))});
    for (std::size_t a = 0; a < arrays.size(); ++a)
      attributes.push_back({checksum_name(arrays[a]), hex(sums[a])});
    for (const auto& [name, phase] : timed_phases)
      attributes.push_back({name, formatted("{:.3f}", reached.times.*phase)});
    for (const auto& [name, value] : energy_values)
      attributes.push_back({name, formatted("{}", reached.energy.*value)});
    if (!recording_.continues_older_sums)
      attributes.push_back({sums_attribute, std::to_string(recording_.first_steady_step + 1)});
    writer->commit(attributes);
  });
}

void Checkpoint::remove() const {
  on_root(ranks_, [&] {
    try {
      if (inspect().steps == 0) return;
    } catch (const Error&) {
      return;  // Something other than a run has put this file there since the start.
    }
    remove_checkpoint(path_);
  });
}

}  // namespace sonotile::core
