#pragma once

#include <memory>
#include <string>

#include "io/watched_files.hpp"
#include "models/heat/problem.hpp"

namespace sonotile::core {

/// Whether the file is meant for `sonotile heat`. False if it cannot be read.
[[nodiscard]] bool is_heat_input(const std::string& path);

/// The input file of `sonotile heat`. A read fails if the file, or one that it refers to, has
/// changed since it was opened.
class HeatInput {
 public:
  /// Checks everything but the values of fields. Throws an Error.
  explicit HeatInput(const std::string& path);
  HeatInput(const HeatInput&) = delete;
  HeatInput& operator=(const HeatInput&) = delete;
  ~HeatInput();

  [[nodiscard]] const heat::Problem& problem() const { return problem_; }
  [[nodiscard]] const std::string& description() const { return description_; }
  [[nodiscard]] const heat::Fields& fields() const { return fields_; }
  /// The most that reading one chunked field takes.
  [[nodiscard]] Index buffer_bytes() const { return buffer_bytes_; }

  /// Reads and so checks one of `shares` equal parts of each field, a few rows at a time.
  void read_fields(int share, int shares,
                   const std::function<void(const std::string& map, Index first_row,
                                            std::span<const float> values)>& visit) const;
  /// Call once the fields are loaded. Throws an Error if they may have changed meanwhile. Writers
  /// may then have the files.
  void finish_loading() const;
  /// Text that is equal in two processes only if they read the very same files.
  [[nodiscard]] std::string file_stamps() const { return files_.stamps(); }

 private:
  struct Handles;

  [[nodiscard]] FieldSource source_of(const std::string& map) const;
  void read(const std::string& map, Range rows, std::span<float> values) const;

  std::string path_;
  std::string label_;
  WatchedFiles files_;
  std::unique_ptr<Handles> handles_;
  heat::Problem problem_;
  std::string description_;
  Index buffer_bytes_ = 0;
  heat::Fields fields_ = [this](const std::string& map) { return source_of(map); };
};

}  // namespace sonotile::core
