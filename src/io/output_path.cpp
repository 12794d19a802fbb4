#include "io/output_path.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.hpp"
#include "io/dataset.hpp"
#include "io/references.hpp"
#include "io/side_files.hpp"

namespace sonotile::core {
namespace {

namespace fs = std::filesystem;

/// What `inspect` makes of an HDF5 file, or a default value if the file cannot be read that way.
template <typename Inspect>
std::invoke_result_t<Inspect, const hdf5::Handle&> peek(const fs::path& path,
                                                        const Inspect& inspect) {
  const hdf5::Access access;
  try {
    return inspect(hdf5::open_for_reading(path, ""));
  } catch (const Error&) {
    return {};
  }
}

/// "input", "output" or "checkpoint"; anything else for a file that is none of them.
std::string kwave_file_type(const hdf5::Handle& file) {
  std::string type = hdf5::read_text(file, "file_type").value_or("");
  // An input with a faulty header is still somebody's input.
  return type != "output" && hdf5::has_link(file, "c0") ? "input" : type;
}

bool holds_all_steps(const hdf5::Handle& file) {
  const auto scalar = [&](const char* name) {
    const hdf5::DatasetReader dataset(file, name);
    if (element_count(dataset.shape()) != 1) throw Error("{} is not a single value", name);
    return dataset.read_integers().front();
  };
  return scalar("t_index") >= scalar("Nt");
}

/// This is Linux's rule for fs.protected_symlinks, which the kernel applies only to links that it
/// follows itself, and only where that is switched on.
void require_not_planted(const fs::path& path) {
  constexpr mode_t open_to_all = S_ISVTX | S_IWOTH;
  struct stat entry{};
  struct stat folder{};
  if (lstat(path.c_str(), &entry) == 0 && stat(folder_of(path).c_str(), &folder) == 0 &&
      (folder.st_mode & open_to_all) == open_to_all && entry.st_uid != geteuid() &&
      entry.st_uid != folder.st_uid) {
    throw Error(
        "'{}' belongs to another user, in a folder that anyone may write to, so it is not {}; "
        "choose another path",
        path.string(), S_ISLNK(entry.st_mode) ? "followed" : "replaced");
  }
}

/// Checks each link on the way from `path` along `rest`, and follows the one at the end.
fs::path walk_links(fs::path path, const fs::path& rest, int& hops) {
  fs::path end = path;
  for (const fs::path& part : rest) {
    const fs::path folder = path;
    end = path /= part;
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) continue;
    if (++hops > 40) throw Error("'{}' is a loop of symbolic links", path.string());
    require_not_planted(path);
    end = walk_links(folder, next, hops);
  }
  return end;
}

}  // namespace

std::string follow_links(const std::string& name) {
  int hops = 0;
  const fs::path target = walk_links({}, name, hops);
  require_not_planted(target);
  return target;
}

void require_unprotected(const std::string& path, const std::string& label) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return;
  // Root may write to any file, but should still heed its owner's wish.
  if ((status.st_mode & S_IWUSR) == 0 || access(path.c_str(), W_OK) != 0) {
    throw Error("{} is read-only, so it is not replaced; make it writable, or choose another path",
                label);
  }
}

std::string replaceable_target(const std::string& output) {
  const fs::path target = follow_links(output);
  std::error_code error;
  const fs::file_status status = fs::status(target, error);
  if (fs::is_directory(status) || !target.has_filename()) {
    throw Error("output file '{}' is a directory; -o must name a file", output);
  }
  if (status.type() == fs::file_type::not_found) return target;
  if (error) throw Error("cannot write output file '{}': {}", output, error.message());
  if (!fs::is_regular_file(status)) throw Error("output file '{}' is not a regular file", output);
  if (access(target.c_str(), R_OK) != 0) {
    throw Error("output file '{}' exists and cannot be read, so it is not replaced", output);
  }

  const std::string type = peek(target, kwave_file_type);
  if (type == "input") {
    throw Error(
        "-o names '{}', a k-Wave input file, which is never replaced; are -i and -o swapped?",
        output);
  }
  if (type == "checkpoint") {
    throw Error("-o names '{}', a checkpoint file, which is never replaced", output);
  }
  require_unprotected(target, formatted("output file '{}'", output));
  return target;
}

void require_replaceable(const std::string& output, const std::string& input) {
  if (std::error_code error; fs::equivalent(input, output, error)) {
    throw Error("-i and -o name the same file, '{}'; an input file is never replaced", output);
  }
  if (!fs::exists(replaceable_target(output))) return;
  for (const std::string& file : hdf5::files_referred_to(input)) {
    if (std::error_code error; fs::equivalent(file, output, error)) {
      throw Error("input file '{}' keeps data in '{}', which is never replaced; choose another -o",
                  input, output);
    }
  }
}

void require_separate_checkpoint(const std::string& checkpoint, const std::string& input,
                                 const std::string& output) {
  if (checkpoint.empty() || input.empty() || output.empty()) return;
  const auto place = [](const std::string& name) {
    std::error_code error;
    const fs::path path = fs::weakly_canonical(fs::absolute(name), error);
    return error ? fs::path(name) : path;
  };
  const fs::path taken = place(follow_links(checkpoint));
  if (taken == place(input) || taken == place(follow_links(output))) {
    throw Error("--checkpoint_file and {} name the same file, '{}'",
                taken == place(input) ? "-i" : "-o", checkpoint);
  }
}

bool is_stopped_output(const std::string& path) {
  return peek(path, [](const hdf5::Handle& file) {
    // The official solvers keep the results so far in theirs.
    return hdf5::read_text(file, "created_by").value_or("").starts_with("sonotile") &&
           !holds_all_steps(file);
  });
}

std::optional<std::string> result_attribute(const std::string& path, const std::string& name) {
  return peek(path, [&](const hdf5::Handle& file) {
    return holds_all_steps(file) ? hdf5::read_text(file, name) : std::nullopt;
  });
}

void set_aside(const std::string& target) {
  std::error_code error;
  if (!fs::exists(target, error)) return;
  const fs::path previous = previous_path(target);
  if (peek(previous, holds_all_steps) && !peek(target, holds_all_steps)) {
    // Any other file cannot pass for a result, so it may stay until there is one.
    if (fs::is_empty(target, error) || peek(target, kwave_file_type) == "output")
      fs::remove(target, error);
  } else {
    fs::rename(target, previous, error);
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw Error("cannot set the older output file '{}' aside: {}", target, error.message());
  }
}

}  // namespace sonotile::core
