#include "checkpoint/checkpoint.hpp"

#include <algorithm>
#include <ferry/storage.hpp>
#include <filesystem>

#include "base/error.hpp"
#include "engine/root_work.hpp"
#include "engine/shared_file.hpp"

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

std::string hex(Checksum sum) { return formatted("{:016x}", sum); }
std::string checksum_name(const StoredArray& array) { return "checksum_" + array.name; }
std::string digest_name(std::size_t part) { return formatted("input_{}", input_parts.at(part)); }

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

  void field(Backend& backend, const Holding& holding, Index offset, Index bytes) const {
    if (holding.field != nullptr) {
      backend.apply(Reordering{holding.field, static_cast<float*>(holding.memory),
                               bytes / Index{sizeof(float)}, holding.order.inverse()});
    }
    file.write(offset, backend, holding.memory, bytes);
  }
  void piece(Backend& backend, const Holding& holding, Range records, Index offset,
             std::span<std::byte> bytes) const {
    download(backend, holding, records, bytes);
    file.write(offset, bytes);
  }
  void series(const SavedSeries& saved, Index first, Index offset, std::span<float> values) const {
    saved.read(first, values);
    file.write(offset, std::as_bytes(values));
  }
  void end_array() const { file.complete(); }
};

struct Restorer {
  const ferry::File& file;
  const std::string& path;

  void field(Backend& backend, const Holding& holding, Index offset, Index bytes) const {
    backend.read({path, offset}, holding.memory, bytes);
    if (holding.field != nullptr) {
      backend.apply(Reordering{static_cast<const float*>(holding.memory), holding.field,
                               bytes / Index{sizeof(float)}, holding.order});
    }
  }
  void piece(Backend& backend, const Holding& holding, Range records, Index offset,
             std::span<std::byte> bytes) const {
    file.read(bytes.data(), range_of(offset, bytes.size()));
    upload(backend, holding, records, bytes);
  }
  void series(const SavedSeries& saved, Index first, Index offset, std::span<float> values) const {
    file.read(values.data(), range_of(offset, values.size_bytes()));
    saved.write(first, values);
  }
  void end_array() const {}
};

template <typename Mover>
Checksum move_holding(const Mover& mover, const StoredArray& array, bool direct, Index offset,
                      Backend& backend, const Holding& holding) {
  const Index width = array.record_bytes();
  if (direct)
    mover.field(backend, holding, offset + holding.records.begin * width,
                holding.records.size() * width);
  std::vector<std::byte> bytes;
  Checksum sum = 0;
  in_pieces(holding.records, width, [&](Range records) {
    bytes.resize(records.size() * width);
    if (direct) {
      download(backend, holding, records, bytes);
    } else {
      mover.piece(backend, holding, records, offset + records.begin * width, bytes);
    }
    sum += checksum_of(bytes, width, records.begin);
  });
  return sum;
}

template <typename Mover>
Checksum move_series(const Mover& mover, const StoredArray& array, Index offset,
                     const SavedSeries& series) {
  constexpr Index value_bytes = sizeof(float);
  std::vector<float> values;
  const auto move = [&](Range places) {
    values.resize(places.size());
    mover.series(series, places.begin, offset + places.begin * value_bytes, values);
    return std::as_bytes(std::span(values));
  };
  const Index width = array.record_bytes();
  Checksum sum = 0;
  in_pieces({0, array.records()}, width, [&](Range rows) {
    const Range places{rows.begin * series.sensors, rows.end * series.sensors};
    if (width <= piece_bytes) {
      sum += checksum_of(move(places), width, rows.begin);
      return;
    }
    sum += hash_of_pieces(rows.begin, [&](const PieceAdder& add) {
      in_pieces(places, value_bytes, [&](Range part) { add(move(part)); });
    });
  });
  return sum;
}

/// The state's arrays, and then the series of so many steps. Series begin together.
std::vector<StoredArray> stored_arrays(const SavedState& state, Index steps) {
  std::vector<StoredArray> arrays;
  arrays.reserve(state.arrays.size());
  for (const SavedArray& array : state.arrays) arrays.push_back(array.stored);
  for (const SavedSeries& series : state.series) {
    if (steps > series.first_step)
      arrays.push_back({series.name, {steps - series.first_step, series.sensors}});
  }
  return arrays;
}

}  // namespace

Checkpoint::Checkpoint(std::string path, RunIdentity identity,
                       std::optional<Permissions> permissions, ferry::Communicator ranks)
    : path_(std::move(path)),
      identity_(std::move(identity)),
      permissions_(std::move(permissions)),
      ranks_(std::move(ranks)) {
  on_root(ranks_, [&] { found_ = inspect(); });
  found_ = ranks_.broadcast_value(found_);
}

std::optional<std::string> Checkpoint::note(const std::string& name) const {
  if (found_.steps == 0) return std::nullopt;
  std::string text;
  on_root(ranks_, [&] {
    if (const CheckpointReader file(path_); file.has_attribute(name)) text = file.attribute(name);
  });
  text = ranks_.broadcast(text);
  return text.empty() ? std::nullopt : std::optional(text);
}

void Checkpoint::require_room(const SavedState& state) const {
  std::optional<CheckpointWriter> trial;
  on_root(ranks_, [&] {
    require_room_for_checkpoints(path_, stored_arrays(state, identity_.steps - 1), 2);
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
  if (const std::string steps = file.attribute("Nt"); steps != std::to_string(identity_.steps)) {
    refuse(formatted("that had {} steps (Nt or --benchmark), and this has {}", steps,
                     identity_.steps));
  }
  for (std::size_t part = 0; part < input_parts.size(); ++part) {
    if (file.attribute(digest_name(part)) != hex(identity_.digests.at(part))) {
      refuse(formatted("the inputs differ in their {}", describe_input_part(part)));
    }
  }
  if (const std::string options = file.attribute("options"); options != identity_.options) {
    refuse(formatted("that had the flags '{}', and this has '{}'", options, identity_.options));
  }
  Milestone found{number_in<Index>(file.attribute("t_index"))};
  if (found.steps < 1 || found.steps >= identity_.steps) {
    throw Error("checkpoint file '{}' is damaged: t_index is '{}'", path_,
                file.attribute("t_index"));
  }
  for (const auto& [name, phase] : timed_phases)
    found.times.*phase = number_in<double>(file.attribute(name));
  return found;
}

template <typename Mover>
std::vector<Checksum> Checkpoint::move_arrays(const SavedState& state, Index steps,
                                              const Slabs& slabs, const std::vector<Index>& offsets,
                                              const Mover& mover) const {
  const std::vector<StoredArray> arrays = stored_arrays(state, steps);
  std::vector<Checksum> sums(arrays.size());
  for (std::size_t a = 0; a < state.arrays.size(); ++a) {
    ranks_.together([&] {
      for (const Slab& slab : slabs) {
        const std::vector<Holding> holdings = state.arrays[a].holdings(slab);
        const bool direct = state.arrays[a].direct && holdings.size() == 1;
        for (const Holding& holding : holdings) {
          sums[a] += move_holding(mover, arrays[a], direct, offsets[a], slab.backend(), holding);
        }
      }
    });
    mover.end_array();
  }

  for (std::size_t a = state.arrays.size(); a < arrays.size(); ++a) {
    on_root(ranks_, [&] {
      sums[a] = move_series(mover, arrays[a], offsets[a], state.series[a - state.arrays.size()]);
    });
  }
  add_up(ranks_, sums);
  return sums;
}

void Checkpoint::restore(const SavedState& state, const Slabs& slabs) const {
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
      move_arrays(state, found_.steps, slabs, offsets, Restorer{*file, path_});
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

void Checkpoint::read(const StoredArray& array,
                      const std::function<void(const RecordReader&)>& use) const {
  Index offset = 0;
  on_root(ranks_, [&] { offset = CheckpointReader(path_).offset(array); });
  offset = ranks_.broadcast_value(offset);
  ranks_.together([&] {
    const ferry::File file(path_, ferry::Access::read);
    use([&](Range records, void* to) {
      file.read(to, range_of(offset + records.begin * array.record_bytes(),
                             records.size() * array.record_bytes()));
    });
  });
}

void Checkpoint::save(const Milestone& reached, const Notes& notes, const SavedState& state,
                      const Slabs& slabs) const {
  const std::vector<StoredArray> arrays = stored_arrays(state, reached.steps);
  std::optional<CheckpointWriter> writer;
  on_root(ranks_, [&] { writer.emplace(path_, arrays, permissions_); });
  const std::string pending = share(writer);
  const std::vector<Index> offsets =
      from_root(ranks_, writer ? writer->offsets() : std::vector<Index>(), arrays.size());
  SharedFile file(pending, ranks_);
  const std::vector<Checksum> sums = move_arrays(state, reached.steps, slabs, offsets, Saver{file});
  file.flush();

  on_root(ranks_, [&] {
    std::vector<Attribute> attributes{{"t_index", std::to_string(reached.steps)},
                                      {"Nt", std::to_string(identity_.steps)},
                                      {"options", identity_.options}};
    for (std::size_t part = 0; part < input_parts.size(); ++part)
      attributes.push_back({digest_name(part), hex(identity_.digests.at(part))});
    for (std::size_t a = 0; a < arrays.size(); ++a)
      attributes.push_back({checksum_name(arrays[a]), hex(sums[a])});
    for (const auto& [name, phase] : timed_phases)
      attributes.push_back({name, formatted("{:.3f}", reached.times.*phase)});
    for (const auto& [name, text] : notes) attributes.push_back({name, text});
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
