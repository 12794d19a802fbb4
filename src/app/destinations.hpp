#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "io/permissions.hpp"
#include "io/side_files.hpp"

// The paths that a run writes, and what becomes of the files that are already there.

namespace sonotile::core {

/// The output and its sidecars: the one that --xdmf asks for, and any that an earlier run left.
/// Throws an Error if one would take the place of the checkpoint, or of a file that must be kept.
[[nodiscard]] std::vector<std::string> checked_outputs(const Options& options);

/// Whether the command may be a spare one after the last leg of a run, judging without reading the
/// input. The result then stays in place until the run knows.
[[nodiscard]] bool may_be_finished(const Options& options);

/// Sets the older result aside, so that a run that fails leaves nothing that could pass for its
/// own. Every process calls it first, even for a command line that is refused. It touches nothing
/// while another process has the output. Throws an Error if the output may not be replaced.
void set_old_result_aside(const Options& options);

/// Holds a run's output, sidecar and checkpoint against other runs. Only rank 0 has one.
class Destinations {
 public:
  /// The attribute by which a run with a checkpoint file knows its finished result.
  static constexpr const char* identity_attribute = "run_identity";

  /// Takes the output and its sidecar. Throws an Error if another run has one of them.
  explicit Destinations(const Options& options);
  /// Takes the checkpoint likewise, if the run has one.
  void take_checkpoint();

  [[nodiscard]] std::vector<std::string> lock_files() const;
  /// What the new files take over from those that they replace.
  [[nodiscard]] const std::optional<Permissions>& output_permissions() const { return output_; }
  [[nodiscard]] std::optional<Permissions> sidecar_permissions() const;
  [[nodiscard]] std::optional<Permissions> checkpoint_permissions() const;

  /// The identity of the older result, if that had a checkpoint file and none is left.
  [[nodiscard]] std::optional<std::string> finished_identity() const;
  /// Puts the older result back, if it was set aside.
  void keep_old_result() const;
  /// Leaves nothing at the output path.
  void make_way() const;
  /// Removes the older result, once the new one is complete.
  void drop_old_result() const;

 private:
  void lock(const std::string& path, std::string_view kind);

  const Options& options_;
  /// The files that checked_outputs stand for, the output first.
  std::vector<std::string> targets_;
  std::list<TargetLock> locks_;
  std::optional<Permissions> output_;
};

}  // namespace sonotile::core
