#include "io/output_path.hpp"

#include <unistd.h>

#include <filesystem>

#include "io/hdf5.hpp"
#include "model/error.hpp"

namespace sonotile {
namespace {

namespace fs = std::filesystem;

/// "input", "output" or "checkpoint"; anything else for a file that is none of them.
std::string kwave_file_type(const fs::path& path) {
  const hdf5::Access access;
  try {
    const hdf5::Handle file = hdf5::open_for_reading(path, "");
    std::string type = hdf5::read_text(file, "file_type").value_or("");
    // An input with a faulty header is still somebody's input.
    return type != "output" && hdf5::has_link(file, "c0") ? "input" : type;
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

std::string follow_links(const std::string& name) {
  fs::path path = name;
  for (int hops = 0; hops < 40; ++hops) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / next;
  }
  throw Error("'{}' is a loop of symbolic links", name);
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

  const std::string type = kwave_file_type(target);
  if (type == "input") {
    throw Error(
        "-o names '{}', a k-Wave input file, which is never replaced; are -i and -o swapped?",
        output);
  }
  if (type == "checkpoint") {
    throw Error("-o names '{}', a checkpoint file, which is never replaced", output);
  }
  return target;
}

void require_replaceable(const std::string& output, const std::string& input) {
  if (std::error_code error; fs::equivalent(input, output, error)) {
    throw Error("-i and -o name the same file, '{}'; an input file is never replaced", output);
  }
  (void)replaceable_target(output);
}

void clear_old_result(const std::string& output, const std::string& input) {
  if (output.empty()) return;
  require_replaceable(output, input);
  std::error_code error;
  fs::remove(follow_links(output), error);
  if (error && error != std::errc::not_a_directory) {
    throw Error("cannot remove the older output file '{}': {}", output, error.message());
  }
}

void require_separate_checkpoint(const std::string& checkpoint, const std::string& input,
                                 const std::string& output) {
  if (checkpoint.empty() || input.empty() || output.empty()) return;
  const auto place = [](const std::string& name) {
    std::error_code error;
    const fs::path path = fs::weakly_canonical(fs::absolute(follow_links(name)), error);
    return error ? fs::path(name) : path;
  };
  if (place(checkpoint) == place(input) || place(checkpoint) == place(output)) {
    throw Error("--checkpoint_file and {} name the same file, '{}'",
                place(checkpoint) == place(input) ? "-i" : "-o", checkpoint);
  }
}

}  // namespace sonotile
