#include "arguments.hpp"

#include <getopt.h>

#include <charconv>
#include <cstdint>

#include "core/text.hpp"

namespace ferry::tool {

Arguments::Arguments(std::span<char*> words, const std::vector<Option>& options,
                     const char* implied_option) {
  std::vector<option> table;
  table.reserve(options.size() + 2);
  for (const Option& known : options) {
    table.push_back(
        {known.name, known.value != nullptr ? required_argument : no_argument, nullptr, 0});
  }
  table.push_back({"help", no_argument, nullptr, 0});
  table.push_back({});
  opterr = 0;
  for (;;) {
    int index = 0;
    const int word = optind;
    const int code = getopt_long(static_cast<int>(words.size()), words.data(),
                                 implied_option != nullptr ? "-:" : "+:", table.data(), &index);
    if (code == -1) break;
    if (code == 1 && implied_option != nullptr) {
      values_[implied_option].emplace_back(optarg);
      continue;
    }
    if (code == ':') throw UsageError(text(words[word], " needs a value"));
    if (code != 0) throw UsageError(text(words[0], " has no option ", words[word]));
    values_[table[index].name].emplace_back(optarg != nullptr ? optarg : "");
  }
  command_.assign(words.begin() + optind, words.end());
}

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>();
}

std::optional<std::string> Arguments::value(const std::string& name) const {
  return has(name) ? std::optional(values_.at(name).back()) : std::nullopt;
}

std::optional<int> Arguments::number(const std::string& name, int least) const {
  if (!has(name)) return std::nullopt;
  const std::string& word = values_.at(name).back();
  int result = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), result);
  if (error != std::errc() || *end != '\0' || result < least) {
    throw UsageError(text("--", name, " needs a whole number from ", least, ", not '", word, "'"));
  }
  return result;
}

std::optional<std::size_t> Arguments::bytes(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const std::string& word = values_.at(name).back();
  std::size_t count = 0;
  const char* end = std::from_chars(word.data(), word.data() + word.size(), count).ptr;
  const std::map<std::string, int> shifts{{"", 0}, {"K", 10}, {"M", 20}, {"G", 30}};
  const auto shift = shifts.find(end);
  if (count == 0 || shift == shifts.end() || count > std::size_t{INT64_MAX} >> shift->second) {
    throw UsageError(text("--", name, " needs a size such as 4096, 64K or 1G, not '", word, "'"));
  }
  return count << shift->second;
}

}  // namespace ferry::tool
