#pragma once

#include <optional>
#include <string>

// Which files a run may replace, and how it keeps an older result meanwhile.

namespace sonotile::core {

/// The file that a path stands for. Unlike a canonical path, this also follows a link to a file
/// that does not exist yet. Throws an Error for a link or file that another user may have planted:
/// theirs, in a sticky folder that anyone may write to.
[[nodiscard]] std::string follow_links(const std::string& name);

/// Throws an Error if the file exists and is read-only. `label` names it.
void require_unprotected(const std::string& path, const std::string& label);

/// The file that a result for `output` becomes: symbolic links are followed, not replaced. Throws
/// an Error if that is a k-Wave input or checkpoint, read-only, or not a regular file.
[[nodiscard]] std::string replaceable_target(const std::string& output);

/// Throws as replaceable_target does, and also for `input`, which may be empty, and for the files
/// that it refers to.
void require_replaceable(const std::string& output, const std::string& input);

/// Throws an Error if the checkpoint would take the place of the input or the output.
void require_separate_checkpoint(const std::string& checkpoint, const std::string& input,
                                 const std::string& output);

/// Whether the file is the output of a leg that stopped at a checkpoint, and so holds no result.
[[nodiscard]] bool is_stopped_output(const std::string& path);

/// An attribute of a complete output. Empty if it has none, or is no such file.
[[nodiscard]] std::optional<std::string> result_attribute(const std::string& path,
                                                          const std::string& name);

/// Moves the file at `target`, if there is one, to its previous_path. A complete result that is
/// already there yields only to another.
void set_aside(const std::string& target);

}  // namespace sonotile::core
