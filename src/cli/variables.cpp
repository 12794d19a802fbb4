#include "cli/variables.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "cli/option_table.hpp"

namespace sonotile::core {
namespace {

constexpr std::string_view program = "SONOTILE";

/// The letters and digits alone, in upper case.
std::string squeezed(std::string_view name) {
  std::string letters;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0) letters.push_back(static_cast<char>(std::toupper(c)));
  }
  return letters;
}

/// Whether so many letters added, dropped, changed or swapped turn one text into the other.
bool within_slips(std::string_view a, std::string_view b, int slips) {
  const auto common = std::ranges::mismatch(a, b).in1 - a.begin();
  a.remove_prefix(common);
  b.remove_prefix(common);
  if (a.empty() || b.empty()) return std::ssize(a) + std::ssize(b) <= slips;
  if (slips-- == 0) return false;
  const bool swapped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return within_slips(a.substr(1), b, slips) || within_slips(a, b.substr(1), slips) ||
         within_slips(a.substr(1), b.substr(1), slips) ||
         (swapped && within_slips(a.substr(2), b.substr(2), slips));
}

/// The slips between a squeezed name and an option's variable, if they are few. A name that stops
/// short, as SONOTILE_FREQ does, counts as the most.
std::optional<int> slips_from(const OptionSpec& spec, std::string_view name) {
  const std::string variable = squeezed(spec.variable());
  const int most = variable.size() - program.size() > 5 ? 2 : 1;
  for (int slips = 0; slips <= most; ++slips) {
    if (within_slips(name, variable, slips)) return slips;
  }
  const bool cut_short = name.size() >= program.size() + 4 && variable.starts_with(name);
  return cut_short ? std::optional(most) : std::nullopt;
}

}  // namespace

std::vector<std::string> variable_names() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    names.emplace_back(text.substr(0, text.find('=')));
  }
  return names;
}

std::optional<std::string> misspelling_in(std::string_view name) {
  const std::string letters = squeezed(name);
  std::optional<std::pair<int, std::string>> nearest;
  const auto consider = [&](const OptionSpec& spec, const std::string& remedy) {
    const std::optional<int> slips = slips_from(spec, letters);
    if (slips && (!nearest || *slips < nearest->first)) nearest = {*slips, remedy};
  };
  for (const OptionSpec& spec : own_options()) {
    if (spec.variable() == name) return std::nullopt;
    consider(spec, formatted("write {}, or unset it", spec.variable()));
  }
  for (const OptionSpec& spec : kwave_options()) {
    // Module files commonly set SONOTILE_VERSION.
    if (spec.name == nullptr || spec.group == OptionGroup::messages) continue;
    consider(spec, formatted("unset it and give the flag {}, which has no variable", spec.flag()));
  }
  if (!nearest) return std::nullopt;
  return formatted("the variable {} sets no option; {}", name, nearest->second);
}

}  // namespace sonotile::core
