#include "app/destinations.hpp"

#include <sys/stat.h>

#include <filesystem>

#include "app/launched_task.hpp"
#include "base/error.hpp"
#include "io/output_path.hpp"
#include "io/xdmf.hpp"

namespace sonotile::core {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

/// Where the older file is: still at its target, or set aside.
fs::path older_file(const fs::path& target) {
  return is_there(target) ? target : previous_path(target);
}

/// Throws an Error unless the file at `path` may be moved to its previous_path.
void require_movable(const std::string& path, const Options& options) {
  require_replaceable(path, options.input);
  const std::string previous = previous_path(follow_links(path));
  require_replaceable(previous, options.input);
  require_separate_checkpoint(options.checkpoint_file, options.input, previous);
}

/// An earlier run may have reached the output by a link or by its own name.
std::vector<std::string> sidecars_of(const Options& options) {
  std::vector<std::string> paths;
  if (options.xdmf) paths.push_back(xdmf_path(options.output));
  for (const std::string& output : {options.output, follow_links(options.output)}) {
    const std::string path = xdmf_path(output);
    if (is_xdmf_of(older_file(path), output) && (paths.empty() || paths.back() != path)) {
      paths.push_back(path);
    }
  }
  return paths;
}

/// Call it with the output's lock, or the other task could finish just afterwards.
void refuse_result_of_fellow_task(const std::string& output) {
  const std::optional<LaunchedTask> task = LaunchedTask::detect();
  if (!task) return;
  const std::string writer = result_attribute(output, LaunchedTask::attribute).value_or("");
  if (task->is_fellow_of(writer))
    throw Error("-o: '{}' has just been written by {}; {}", output, writer, task->remedy());
}

}  // namespace

std::vector<std::string> checked_outputs(const Options& options) {
  if (options.output.empty()) return {};
  if (options.xdmf) require_name_for_xdmf(options.output);
  std::vector<std::string> paths = sidecars_of(options);
  paths.insert(paths.begin(), options.output);
  for (const std::string& path : paths) {
    require_movable(path, options);
    require_separate_checkpoint(options.checkpoint_file, options.input, path);
  }
  return paths;
}

bool may_be_finished(const Options& options) {
  if (options.checkpoint_file.empty() || is_there(options.checkpoint_file)) return false;
  std::error_code error;
  const fs::file_time_type written = fs::last_write_time(options.input, error);
  return !error && written <= fs::last_write_time(options.output, error) &&
         result_attribute(options.output, Destinations::identity_attribute);
}

void set_old_result_aside(const Options& options) {
  if (options.output.empty()) return;
  require_movable(options.output, options);
  const std::string target = follow_links(options.output);
  // A stopped leg's output cannot pass for a result, and must not displace one.
  if (!is_there(target) || is_stopped_output(target)) return;
  std::optional<TargetLock> lock;
  try {
    if (!lock.emplace(target, "").held()) return;
  } catch (const Error&) {
    lock.reset();  // A full disk has no room for the lock, and must not keep the result in place.
  }
  refuse_result_of_fellow_task(target);
  set_aside(target);
  for (const std::string& path : sidecars_of(options)) {
    require_movable(path, options);
    set_aside(follow_links(path));
  }
}

Destinations::Destinations(const Options& options) : options_(options) {
  for (const std::string& path : checked_outputs(options)) {
    if (targets_.empty() || (targets_.size() == 1 && options.xdmf)) lock(path, "output");
    targets_.push_back(follow_links(path));
  }
  refuse_result_of_fellow_task(targets_.front());
  output_ = permissions_of(older_file(targets_.front()));
}

void Destinations::take_checkpoint() {
  const std::string& path = options_.checkpoint_file;
  if (path.empty()) return;
  require_unprotected(path, formatted("checkpoint file '{}'", path));
  lock(path, "checkpoint");
  // After a leg was killed, only its checkpoint shows that the run is private.
  const std::optional<Permissions> saved = permissions_of(path);
  if (!output_ && saved && (saved->mode & (S_IRWXG | S_IRWXO)) == 0) output_ = saved;
}

void Destinations::lock(const std::string& path, std::string_view kind) {
  const std::string failure = formatted("cannot write {} file '{}'", kind, path);
  const TargetLock& taken = locks_.emplace_back(follow_links(path), failure);
  if (!taken.held()) {
    const std::optional<LaunchedTask> task = LaunchedTask::detect();
    throw Error(
        "{}: another run is using it, and holds '{}'; wait for that run, or choose another path{}",
        failure, taken.path().string(),
        task ? "; if that is a task of this launch: " + task->remedy() : "");
  }
  taken.remove_abandoned_files();
}

std::vector<std::string> Destinations::lock_files() const {
  std::vector<std::string> paths;
  for (const TargetLock& held : locks_) paths.push_back(held.path());
  return paths;
}

std::optional<Permissions> Destinations::sidecar_permissions() const {
  return companion_permissions(permissions_of(older_file(targets_.at(1))), output_);
}

std::optional<Permissions> Destinations::checkpoint_permissions() const {
  return companion_permissions(permissions_of(options_.checkpoint_file), output_);
}

std::optional<std::string> Destinations::finished_identity() const {
  if (options_.checkpoint_file.empty() || is_there(options_.checkpoint_file)) return std::nullopt;
  return result_attribute(older_file(targets_.front()), identity_attribute);
}

void Destinations::keep_old_result() const {
  for (const std::string& target : targets_) {
    if (const fs::path older = older_file(target); is_there(older)) fs::rename(older, target);
  }
}

void Destinations::make_way() const {
  if (is_stopped_output(targets_.front())) fs::remove(targets_.front());
  for (const std::string& target : targets_) set_aside(target);
}

void Destinations::drop_old_result() const {
  // The new result is in place, so a file that will not go is no reason to call the run failed.
  std::error_code ignored;
  for (const std::string& target : targets_) fs::remove(previous_path(target), ignored);
}

}  // namespace sonotile::core
