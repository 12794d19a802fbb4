#include "io/references.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <ranges>
#include <set>

#include "base/error.hpp"

namespace sonotile::core::hdf5 {
namespace {

namespace fs = std::filesystem;

/// Takes a string from a call that gives its length if it has no buffer.
template <typename Get>
std::string text_from(const Get& get, std::string_view failure) {
  const ssize_t length = get(nullptr, 0);
  check(length, failure);
  std::string text(length, '\0');
  check(get(text.data(), text.size() + 1), failure);
  return text;
}

std::string file_of(const Handle& object, std::string_view failure) {
  return text_from([&](char* to, std::size_t size) { return H5Fget_name(object.id(), to, size); },
                   failure);
}

/// The folders that one of HDF5's variables lists. ${ORIGIN} is that of the referring file.
std::vector<fs::path> prefixes_in(const char* variable, const fs::path& referrer) {
  constexpr std::string_view origin = "${ORIGIN}";
  const char* value = std::getenv(variable);
  std::vector<fs::path> folders;
  for (const auto& entry :
       std::views::split(std::string_view(value != nullptr ? value : ""), ':')) {
    std::string folder(entry.begin(), entry.end());
    if (folder.starts_with(origin))
      folder.replace(0, origin.size(), fs::absolute(referrer).parent_path() / "");
    folders.emplace_back(folder);
  }
  return folders;
}

/// Looks for the target of a link or a mapping in the places that HDF5 does, in its order.
std::string find_referred(const fs::path& name, const fs::path& referrer, const char* variable) {
  std::error_code error;
  if (name.is_absolute() && fs::exists(name, error)) return name;
  std::vector<fs::path> folders = prefixes_in(variable, referrer);
  folders.insert(folders.end(),
                 {referrer.parent_path(), {}, fs::canonical(referrer, error).parent_path()});
  for (const fs::path& folder : folders) {
    const fs::path path = folder / (name.is_absolute() ? name.filename() : name);
    if (fs::exists(path, error)) return path;
  }
  return name;
}

/// The names in a mapping are patterns, in which a percent sign is doubled.
std::string unescaped(std::string name) {
  for (auto at = name.find("%%"); at != std::string::npos; at = name.find("%%", at + 1)) {
    name.erase(at, 1);
  }
  return name;
}

class ReferenceSearch {
 public:
  /// Follows one object of a file, or all of them if `name` is empty.
  void search(const std::string& path, const std::string& name) {
    if (std::error_code error; !seen_.emplace(fs::canonical(path, error), name).second) return;
    files_.insert(path);
    skipping_faults([&] {
      const Handle file = open_for_reading(path, "");
      for (const std::string& each : name.empty() ? names_in(file) : std::vector{name}) {
        skipping_faults([&] { follow(file, each); });
      }
    });
  }

  [[nodiscard]] std::vector<std::string> files() const { return {files_.begin(), files_.end()}; }

 private:
  template <typename Work>
  static void skipping_faults(const Work& work) {
    try {
      work();
    } catch (const Error&) {
      return;  // What is broken is reported if the run needs it.
    }
  }

  static std::vector<std::string> names_in(const Handle& file) {
    std::vector<std::string> names;
    const auto note = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
      static_cast<std::vector<std::string>*>(list)->emplace_back(name);
      return 0;
    };
    H5Lvisit(file.id(), H5_INDEX_NAME, H5_ITER_NATIVE, note, &names);
    return names;
  }

  void follow(const Handle& file, const std::string& name) {
    const auto note = [this](const std::string& path) { files_.insert(path); };
    const Handle object = open_through_links(file, name, note, "");
    if (H5Iget_type(object.id()) != H5I_DATASET) return;
    for (const RawPart& part : raw_parts_of(object, "")) note(part.path);
    for (const Mapping& mapping : mappings_of(object, "")) search(mapping.path, mapping.dataset);
  }

  std::set<std::pair<std::string, std::string>> seen_;
  std::set<std::string> files_;
};

}  // namespace

Handle open_through_links(const Handle& file, const std::string& name, const FileVisitor& visit,
                          std::string_view failure) {
  std::vector<std::string> paths;
  const auto note = [](const char* referrer, const char*, const char* target, const char*,
                       unsigned*, hid_t, void* list) -> herr_t {
    const std::string path = find_referred(target, referrer, "HDF5_EXT_PREFIX");
    static_cast<std::vector<std::string>*>(list)->push_back(path);
    std::error_code error;
    return fs::is_regular_file(path, error) ? 0 : -1;
  };
  const Handle list(H5Pcreate(H5P_LINK_ACCESS), failure);
  check(H5Pset_elink_cb(list.id(), note, &paths), failure);
  const hid_t object = H5Oopen(file.id(), name.c_str(), list.id());
  Handle opened = object >= 0 ? Handle(object, failure) : Handle();
  for (const std::string& path : paths) visit(path);
  check(object, failure);
  return opened;
}

std::vector<Mapping> mappings_of(const Handle& dataset, std::string_view failure) {
  const Handle creation(H5Dget_create_plist(dataset.id()), failure);
  const hid_t list = creation.id();
  if (H5Pget_layout(list) != H5D_VIRTUAL) return {};
  std::size_t count = 0;
  check(H5Pget_virtual_count(list, &count), failure);
  const std::string own = file_of(dataset, failure);
  std::vector<Mapping> mappings;
  for (std::size_t i = 0; i < count; ++i) {
    const auto name_by = [&](auto get) {
      return unescaped(
          text_from([&](char* to, std::size_t size) { return get(list, i, to, size); }, failure));
    };
    const std::string file = name_by(H5Pget_virtual_filename);
    mappings.push_back({file == "." ? own : find_referred(file, own, "HDF5_VDS_PREFIX"),
                        name_by(H5Pget_virtual_dsetname),
                        {H5Pget_virtual_srcspace(list, i), failure},
                        {H5Pget_virtual_vspace(list, i), failure}});
  }
  return mappings;
}

std::vector<RawPart> raw_parts_of(const Handle& dataset, std::string_view failure) {
  const Handle creation(H5Dget_create_plist(dataset.id()), failure);
  std::vector<RawPart> parts;
  for (int i = 0; i < H5Pget_external_count(creation.id()); ++i) {
    std::string name(PATH_MAX, '\0');
    off_t offset = 0;
    hsize_t bytes = 0;
    check(H5Pget_external(creation.id(), i, name.size() - 1, name.data(), &offset, &bytes),
          failure);
    name.resize(name.find('\0'));
    const auto folders = prefixes_in("HDF5_EXTFILE_PREFIX", file_of(dataset, failure));
    parts.push_back({(folders.empty() ? fs::path() : folders.front()) / name, offset,
                     static_cast<Index>(std::min<hsize_t>(bytes, INT64_MAX))});
  }
  return parts;
}

std::vector<std::string> files_referred_to(const std::string& path) {
  const Access access;
  ReferenceSearch references;
  references.search(path, "");
  return references.files();
}

}  // namespace sonotile::core::hdf5
