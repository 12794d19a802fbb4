#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace ferry::tool {

/// A mistake on the command line.
class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Option {
  const char* name;
  const char* value;  ///< What the help calls its value, or null for a switch.
  const char* help;
};

/// A subcommand's options, and the words after them.
class Arguments {
 public:
  /// `words` starts with the subcommand's name. Plain words are values of `implied_option`, if that
  /// is not null, and otherwise begin the command.
  Arguments(std::span<char*> words, const std::vector<Option>& options, const char* implied_option);

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  /// The last one given.
  [[nodiscard]] std::optional<std::string> value(const std::string& name) const;
  [[nodiscard]] std::optional<int> number(const std::string& name, int least) const;
  /// A positive count of bytes, with K, M or G for powers of 1024.
  [[nodiscard]] std::optional<std::size_t> bytes(const std::string& name) const;
  [[nodiscard]] const std::vector<std::string>& command() const { return command_; }

 private:
  std::map<std::string, std::vector<std::string>> values_;
  std::vector<std::string> command_;
};

struct Subcommand {
  const char* name;
  const char* summary;
  bool takes_command;
  std::vector<Option> options;
  int (*run)(const Arguments&);
  const char* implied_option = nullptr;  ///< The option whose name may be left out.
};

Subcommand devices_command();
Subcommand doctor_command();
Subcommand bench_command();
Subcommand job_command();
Subcommand run_command();

}  // namespace ferry::tool
