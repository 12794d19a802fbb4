#include "io/hdf5_contents.hpp"

namespace sonotile::core {
namespace {

/// A list that is read whole may leave at most this many entries to its fill value.
constexpr Index most_unstored_entries = Index{1} << 17;

}  // namespace

std::optional<std::string> Hdf5Contents::attribute(const std::string& name) const {
  return hdf5::read_text(file_, name);
}

std::optional<Shape> Hdf5Contents::find(const std::string& name) const {
  if (!hdf5::has_link(file_, name)) return std::nullopt;
  audit_.follow_links(file_, name);
  return hdf5::DatasetReader(file_, name).shape();
}

std::vector<Index> Hdf5Contents::integers(const std::string& name) const {
  return open_list(name).read_integers();
}

PointList::Reader Hdf5Contents::integer_reader(const std::string& name) const {
  // It stays open, with its cache of chunks, only until its last entry has been read.
  auto dataset = std::make_shared<std::optional<hdf5::DatasetReader>>(open_list(name));
  return [&file = file_, name, dataset](Index first, std::span<Index> values) {
    const hdf5::DatasetReader& open = *dataset ? **dataset : dataset->emplace(file, name);
    open.read_integers(first, values);
    if (first + std::ssize(values) == element_count(open.shape())) *dataset = std::nullopt;
  };
}

std::vector<float> Hdf5Contents::reals(const std::string& name) const {
  const hdf5::DatasetReader dataset = open_list(name);
  std::vector<float> values(static_cast<std::size_t>(element_count(dataset.shape())));
  dataset.read(0, values);
  return values;
}

hdf5::DatasetReader Hdf5Contents::open_list(const std::string& name) const {
  const bool all_stored = audit_.require_values(file_, name);
  hdf5::DatasetReader dataset(file_, name);
  if (const Index count = element_count(dataset.shape());
      !all_stored && count > most_unstored_entries) {
    throw Error(
        "{} declares {} entries and leaves some to its fill value; a list of more than {} must "
        "be written in full",
        name, count, most_unstored_entries);
  }
  return dataset;
}

}  // namespace sonotile::core
