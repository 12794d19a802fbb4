#include <cstdlib>
#include <exception>
#include <new>
#include <string>
#include <vector>

#include "app/run.hpp"
#include "cli/console.hpp"
#include "cli/help.hpp"
#include "cli/options.hpp"
#include "io/output_path.hpp"
#include "model/error.hpp"

namespace sonotile {
namespace {

void obey(const CommandLine& line, Console& console) {
  const Options& options = line.options;
  if (options.action != Action::run) {
    console.print(options.action == Action::show_help ? help_text() : version_text());
    return;
  }
  try {
    clear_old_result(options.output, options.input);
  } catch (const Error&) {
    if (!line.error) throw;
  }
  if (line.error) throw Error("{}", *line.error);
  for (const std::string& warning : line.warnings) console.warn(warning);
  run(options, console);
}

}  // namespace
}  // namespace sonotile

int main(int argc, char** argv) {
  sonotile::protect_standard_streams();
  const std::vector<std::string> arguments(argv + (argc > 0 ? 1 : 0), argv + argc);
  const sonotile::CommandLine line = sonotile::parse_command_line(arguments, std::getenv);
  sonotile::Console console(line.options.verbosity);
  try {
    sonotile::obey(line, console);
    return EXIT_SUCCESS;
  } catch (const std::bad_alloc&) {
    console.error("out of host memory");
  } catch (const std::exception& error) {
    console.error(error.what());
  }
  return EXIT_FAILURE;
}
