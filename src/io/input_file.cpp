#include "io/input_file.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "io/dataset.hpp"
#include "io/hdf5_contents.hpp"
#include "io/input_rules.hpp"

namespace sonotile::core {
namespace {

/// Signals up to this many values are checked and kept at the start, so that no run is lost to
/// them.
constexpr Index small_signal_values = Index{1} << 18;

/// The part of a caller's buffer that `rows` of `width` values fill.
template <typename Value>
std::span<Value> room_for(Range rows, Index width, std::span<Value> values) {
  if (rows.size() < 0 || rows.size() * width > std::ssize(values)) {
    throw std::logic_error("a buffer is too small for the rows asked of the input file");
  }
  return values.first(static_cast<std::size_t>(rows.size() * width));
}

}  // namespace

class InputFile::Reader {
 public:
  Reader(hdf5::Handle file, WatchedFiles& files) : file_(std::move(file)) {
    hdf5::StorageAudit audit([&](const std::string& path) { files.add_referred(path); });
    input_ = validate_input(Hdf5Contents(file_, audit));
    for (int number = 0; number < input_field_count; ++number) {
      const auto field = static_cast<InputField>(number);
      if (!problem().medium.uniform_value(field))
        audit.require_values(file_, rule_of(field).dataset);
    }
    for (const Source& source : problem().sources) {
      audit.require_values(file_, signal_dataset(source.kind));
      keep_if_small(source);
    }
  }

  /// Gives each list that stays in the file to `change`.
  void change_lists(const std::function<void(PointList& list)>& change) {
    const auto visit = [&](PointList& list) {
      if (!list.is_held()) change(list);
    };
    for (Source& source : input_.problem.sources) visit(source.points);
    visit(input_.problem.sensors.points);
  }

  [[nodiscard]] bool keeps(SourceKind kind) const { return kept_.contains(signal_dataset(kind)); }

  [[nodiscard]] const Problem& problem() const { return input_.problem; }

  [[nodiscard]] InputBuffers buffers() const {
    InputBuffers bytes;
    for (int number = 0; number < input_field_count; ++number) {
      const auto field = static_cast<InputField>(number);
      if (!problem().medium.uniform_value(field))
        bytes.fields += hdf5::DatasetReader(file_, rule_of(field).dataset).buffer_bytes();
    }
    for (const Source& source : problem().sources)
      bytes.signals += hdf5::DatasetReader(file_, signal_dataset(source.kind)).buffer_bytes();
    return bytes;
  }

  void read_field(InputField field, Range rows, std::span<float> values) {
    const Grid& grid = problem().grid;
    const std::string name = rule_of(field).dataset;
    values = room_for(rows, grid.axes[0].points, values);
    dataset(name).read(rows.begin * grid.axes[0].points, values);
    if (rows.end == grid.rows()) open_.erase(name);
  }

  [[nodiscard]] std::optional<Index> offset_of(InputField field) const {
    const char* name = rule_of(field).dataset;
    if (problem().medium.uniform_value(field) || hdf5::is_indirect_link(file_, name))
      return std::nullopt;
    return hdf5::DatasetReader(file_, name).offset_as(H5T_NATIVE_FLOAT);
  }

  [[nodiscard]] const Source& source_of(SourceKind kind) const {
    const auto source = std::ranges::find(problem().sources, kind, &Source::kind);
    if (source == problem().sources.end()) throw std::logic_error("the input has no such source");
    return *source;
  }

  void read_signal(SourceKind kind, Range steps, Range columns, std::span<float> values) {
    const Index width = source_of(kind).columns();
    if (columns.begin < 0 || columns.size() < 0 || columns.end > width || steps.begin < 0 ||
        steps.end > source_of(kind).steps) {
      throw std::logic_error("the signal has no such steps or columns");
    }
    if (columns.size() == 0) return;
    values = room_for(steps, columns.size(), values);
    if (kind == SourceKind::transducer) {
      read_transducer(steps, columns, values);
    } else {
      read_block(signal_dataset(kind), width, steps, columns, values);
    }
  }

 private:
  const hdf5::DatasetReader& dataset(const std::string& name) {
    return open_.try_emplace(name, file_, name).first->second;
  }

  void read_block(const std::string& name, Index width, Range steps, Range columns,
                  std::span<float> values) {
    if (const auto kept = kept_.find(name); kept != kept_.end()) {
      for (Index step = 0; step < steps.size(); ++step) {
        std::copy_n(kept->second.begin() + (steps.begin + step) * width + columns.begin,
                    columns.size(), values.begin() + step * columns.size());
      }
      return;
    }
    dataset(name).read_block(width, steps, columns, values);
    check_signal(name, columns, steps.begin, values);
  }

  void read_transducer(Range steps, Range columns, std::span<float> values) {
    const std::span<const Index> offsets(input_.transducer_offsets.data() + columns.begin,
                                         static_cast<std::size_t>(columns.size()));
    const auto [earliest, latest] = std::ranges::minmax(offsets);
    // The samples between delays that lie far apart could outgrow the memory.
    if (latest - earliest > std::max(small_signal_values, std::ssize(values))) {
      std::vector<float> column(static_cast<std::size_t>(steps.size()));
      for (Index c = 0; c < columns.size(); ++c) {
        read_transducer(steps, {columns.begin + c, columns.begin + c + 1}, column);
        for (Index step = 0; step < steps.size(); ++step)
          values[step * columns.size() + c] = column[step];
      }
      return;
    }
    const Range samples{earliest + steps.begin, latest + steps.end};
    std::vector<float> window(static_cast<std::size_t>(samples.size()));
    read_block(signal_dataset(SourceKind::transducer), 1, samples, {0, 1}, window);
    auto next = values.begin();
    for (Index step = 0; step < steps.size(); ++step) {
      for (const Index offset : offsets) {
        *next++ = window[static_cast<std::size_t>(offset - earliest + step)];
      }
    }
  }

  void keep_if_small(const Source& source) {
    const std::string name = signal_dataset(source.kind);
    const Index count = element_count(dataset(name).shape());
    if (count > small_signal_values) return;
    std::vector<float> values(static_cast<std::size_t>(count));
    const Index width = source.kind == SourceKind::transducer ? 1 : source.columns();
    read_block(name, width, {0, count / width}, {0, width}, values);
    kept_[name] = std::move(values);
    open_.erase(name);
  }

  hdf5::Handle file_;
  ValidInput input_;
  std::map<std::string, hdf5::DatasetReader> open_;
  std::map<std::string, std::vector<float>> kept_;
};

InputFile::InputFile(const std::string& path)
    : path_(path), label_(formatted("input file '{}'", path)), files_(path, label_) {
  const hdf5::Access access;
  hdf5::Handle file = hdf5::open_for_reading(path, label_);
  in_file(label_, files_, [&] { reader_ = std::make_unique<Reader>(std::move(file), files_); });
  reader_->change_lists([&](PointList& list) {
    list = {list.size(), [this, plain = list](Index first, std::span<Index> positions) {
              in_file(label_, files_, [&] { plain.read(first, positions); });
            }};
  });
}

InputFile::~InputFile() = default;

const Problem& InputFile::problem() const { return reader_->problem(); }

InputBuffers InputFile::buffers() const {
  InputBuffers bytes;
  in_file(label_, files_, [&] { bytes = reader_->buffers(); });
  return bytes;
}

void InputFile::read_field(InputField field, Range rows, std::span<float> values) {
  in_file(label_, files_, [&] { reader_->read_field(field, rows, values); });
  // Outside in_file, so that checks need not take turns.
  const Grid& grid = problem().grid;
  try {
    const Extremes found =
        check_field(field, grid, rows, room_for(rows, grid.axes[0].points, values));
    const std::scoped_lock lock(extremes_mutex_);
    extremes_.at(ordinal(field)).include(found);
  } catch (const Error& error) {
    throw Error("{}: {}", label_, error.what());
  }
}

void InputFile::read_signal(SourceKind kind, Range steps, std::span<float> values) {
  read_signal(kind, steps, {0, reader_->source_of(kind).columns()}, values);
}

void InputFile::read_signal(SourceKind kind, Range steps, Range columns, std::span<float> values) {
  const auto read = [&] { reader_->read_signal(kind, steps, columns, values); };
  if (reader_->keeps(kind)) {
    read();
  } else {
    in_file(label_, files_, read);
  }
}

std::optional<FileRegion> InputFile::locate(InputField field) {
  if (loaded_) return std::nullopt;
  std::optional<FileRegion> region;
  in_file(label_, files_, [&] {
    if (const auto offset = reader_->offset_of(field)) region = {path_, *offset};
  });
  return region;
}

void InputFile::finish_loading() {
  files_.require_unchanged_and_in_place();
  loaded_ = true;
  const auto kept = [&](const Source& source) { return reader_->keeps(source.kind); };
  if (std::ranges::all_of(problem().sources, kept)) files_.unlock();
}

std::string InputFile::file_stamps() const { return files_.stamps(); }

Extremes InputFile::extremes(InputField field) const {
  if (const auto value = problem().medium.uniform_value(field)) return {*value, *value};
  const std::scoped_lock lock(extremes_mutex_);
  return extremes_.at(ordinal(field));
}

}  // namespace sonotile::core
