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
