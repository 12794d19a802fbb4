#pragma once

#include <string>

namespace sonotile {

/// Removes whatever lies at `output`, so that a run that fails leaves nothing that could pass for
/// its result. Call it first, even for a command line that is refused; either path may be empty.
/// Throws an Error, and removes nothing, if that is `input`, any other k-Wave input or checkpoint,
/// or not a regular file.
void clear_old_result(const std::string& output, const std::string& input);

/// Throws as clear_old_result does, and removes nothing.
void require_replaceable(const std::string& output, const std::string& input);

/// The file that a result for `output` becomes: symbolic links are followed, not replaced.
/// Throws as clear_old_result does if that file must be kept.
[[nodiscard]] std::string replaceable_target(const std::string& output);

/// Unlike a canonical path, this also follows a link to a file that does not exist yet.
[[nodiscard]] std::string follow_links(const std::string& name);

/// Throws an Error if the checkpoint would take the place of the input or the output.
void require_separate_checkpoint(const std::string& checkpoint, const std::string& input,
                                 const std::string& output);

}  // namespace sonotile
