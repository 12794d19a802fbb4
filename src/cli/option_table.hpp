#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/options.hpp"

namespace sonotile::core {

/// An option's value, which reads itself as what the option needs or throws an Error.
class OptionValue {
 public:
  /// `origin` is the flag or variable that gave it.
  OptionValue(std::string origin, std::string text, std::vector<std::string>& warnings)
      : origin_(std::move(origin)), text_(std::move(text)), warnings_(&warnings) {}

  [[nodiscard]] const std::string& origin() const { return origin_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  /// A whole number in any decimal notation, such as 100, 100.0 or 1e2.
  template <typename Integer>
  [[nodiscard]] Integer integer(Integer lowest, Integer highest) const {
    return static_cast<Integer>(whole_number(lowest, highest, false));
  }
  /// A number of steps or seconds. Scripts compute these, so a fraction is dropped with a warning.
  template <typename Integer>
  [[nodiscard]] Integer duration(Integer lowest, Integer highest) const {
    return static_cast<Integer>(whole_number(lowest, highest, true));
  }
  [[nodiscard]] double positive_number() const;
  /// For an option that takes no value: true for the flag, and what a variable says.
  [[nodiscard]] bool on() const;
  [[nodiscard]] const std::string& path() const;
  /// `names` is like "auto|gpu|cpu", in the order of the enum.
  template <typename Enum>
  [[nodiscard]] Enum choice(std::string_view names) const {
    return static_cast<Enum>(position_in(names));
  }
  /// The text, which must be one of `names`.
  [[nodiscard]] const std::string& one_of(std::string_view names) const;
  /// A positive size in bytes, from a number and K, M, G or T. A plain number is of MiB.
  [[nodiscard]] Index bytes() const;
  /// Distinct device numbers, separated by commas.
  [[nodiscard]] std::vector<int> devices() const;
  /// Two counts, as in 2x4.
  [[nodiscard]] std::array<int, 2> shape() const;
  /// In bytes a second, from three numbers of GB/s.
  [[nodiscard]] std::array<double, 3> rates() const;

 private:
  [[nodiscard]] Index whole_number(Index lowest, Index highest, bool drops_fraction) const;
  [[nodiscard]] int position_in(std::string_view names) const;

  std::string origin_;
  std::string text_;
  std::vector<std::string>* warnings_;
};

/// The headings of --help, in order.
enum class OptionGroup : std::uint8_t {
  files,
  outputs,
  steady_state,
  steady_solver,
  sampling,
  physics,
  heating,
  checkpoints,
  hardware,
  splitting,
  messages
};

struct OptionSpec {
  OptionGroup group;
  /// 0 or null where the option has no such form.
  char letter;
  const char* name;
  /// What --help calls the value. Empty for an option that takes none.
  std::string_view value;
  std::string_view help;
  void (*apply)(Options&, const OptionValue&);

  /// As in "--benchmark" or "-i".
  [[nodiscard]] std::string flag() const;
  /// As in "SONOTILE_BACKEND". Only Sonotile's own options have one.
  [[nodiscard]] std::string variable() const;
  [[nodiscard]] bool is_for_waves_only() const;
};

/// k-Wave's options, whose long names may be abbreviated.
[[nodiscard]] std::span<const OptionSpec> kwave_options();
/// Sonotile's own. They count only when spelled in full, so no new one can take an abbreviation
/// away. Each has a variable, as k-Wave's wrappers cannot pass unknown flags.
[[nodiscard]] std::span<const OptionSpec> own_options();
/// Those of `sonotile heat`. They count only when spelled in full, and have no variables.
[[nodiscard]] std::span<const OptionSpec> heat_options();

}  // namespace sonotile::core
