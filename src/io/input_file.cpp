#include "io/input_file.hpp"

#include <algorithm>
#include <map>

#include "io/dataset.hpp"
#include "io/input_rules.hpp"
#include "model/error.hpp"

namespace sonotile {
namespace {

/// Signals up to this many values are checked at the start, so that no run is lost to them.
constexpr Index small_signal_values = Index{1} << 18;

class Hdf5Contents final : public InputContents {
 public:
  explicit Hdf5Contents(const hdf5::Handle& file) : file_(file) {}

  [[nodiscard]] std::optional<std::string> attribute(const std::string& name) const override {
    return hdf5::read_text(file_, name);
  }
  [[nodiscard]] std::optional<Shape> find(const std::string& name) const override {
    if (!hdf5::has_link(file_, name)) return std::nullopt;
    return hdf5::DatasetReader(file_, name).shape();
  }
  [[nodiscard]] std::vector<Index> integers(const std::string& name) const override {
    return hdf5::DatasetReader(file_, name).read_integers();
  }
  [[nodiscard]] std::vector<float> reals(const std::string& name) const override {
    const hdf5::DatasetReader dataset(file_, name);
    std::vector<float> values(static_cast<std::size_t>(element_count(dataset.shape())));
    dataset.read(0, values);
    return values;
  }

 private:
  const hdf5::Handle& file_;
};

/// Runs `work` with access to HDF5, and names the file in its errors.
template <typename Work>
void in_file(const std::string& label, const Work& work) {
  const hdf5::Access access;
  try {
    work();
  } catch (const Error& error) {
    throw Error("{}: {}", label, error.what());
  }
}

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
  explicit Reader(hdf5::Handle file)
      : file_(std::move(file)), input_(validate_input(Hdf5Contents(file_))) {
    for (const Source& source : problem().sources) check_if_small(source);
  }

  [[nodiscard]] const Problem& problem() const { return input_.problem; }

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

  [[nodiscard]] Index columns_of(SourceKind kind) const {
    const auto source = std::ranges::find(problem().sources, kind, &Source::kind);
    if (source == problem().sources.end()) throw std::logic_error("the input has no such source");
    return source->columns();
  }

  void read_signal(SourceKind kind, Range steps, Range columns, std::span<float> values) {
    const Index width = columns_of(kind);
    if (columns.begin < 0 || columns.size() < 0 || columns.end > width) {
      throw std::logic_error("the signal has no such columns");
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
    dataset(name).read_block(width, steps, columns, values);
    check_signal(name, columns, steps.begin, values);
  }

  void read_transducer(Range steps, Range columns, std::span<float> values) {
    const std::span<const Index> offsets(input_.transducer_offsets.data() + columns.begin,
                                         static_cast<std::size_t>(columns.size()));
    const auto [earliest, latest] = std::ranges::minmax(offsets);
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

  void check_if_small(const Source& source) {
    const std::string name = signal_dataset(source.kind);
    const Index count = element_count(dataset(name).shape());
    if (count > small_signal_values) return;
    std::vector<float> values(static_cast<std::size_t>(count));
    const Index width = source.kind == SourceKind::transducer ? 1 : source.columns();
    read_block(name, width, {0, count / width}, {0, width}, values);
  }

  hdf5::Handle file_;
  ValidInput input_;
  std::map<std::string, hdf5::DatasetReader> open_;
};

InputFile::InputFile(const std::string& path)
    : path_(path), label_(formatted("input file '{}'", path)) {
  const hdf5::Access access;
  hdf5::Handle file = hdf5::open_for_reading(path, label_);
  in_file(label_, [&] { reader_ = std::make_unique<Reader>(std::move(file)); });
}

InputFile::~InputFile() = default;

const Problem& InputFile::problem() const { return reader_->problem(); }

void InputFile::read_field(InputField field, Range rows, std::span<float> values) {
  in_file(label_, [&] { reader_->read_field(field, rows, values); });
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
  read_signal(kind, steps, {0, reader_->columns_of(kind)}, values);
}

void InputFile::read_signal(SourceKind kind, Range steps, Range columns, std::span<float> values) {
  in_file(label_, [&] { reader_->read_signal(kind, steps, columns, values); });
}

std::optional<FileRegion> InputFile::locate(InputField field) {
  std::optional<FileRegion> region;
  in_file(label_, [&] {
    if (const auto offset = reader_->offset_of(field)) region = {path_, *offset};
  });
  return region;
}

Extremes InputFile::extremes(InputField field) const {
  if (const auto value = problem().medium.uniform_value(field)) return {*value, *value};
  const std::scoped_lock lock(extremes_mutex_);
  return extremes_.at(ordinal(field));
}

}  // namespace sonotile
