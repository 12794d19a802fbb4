#include "app/python_command.hpp"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <vector>

#include "base/error.hpp"

namespace sonotile::core {

void become_python(std::span<const std::string> arguments) {
  std::error_code error;
  const std::filesystem::path package =
      std::filesystem::read_symlink("/proc/self/exe", error).parent_path() /
      "../share/sonotile/python";
  // The folder is an argument, as PYTHONPATH cannot hold a colon. It takes the place of the working
  // folder, from which nothing should be imported.
  std::vector<std::string> words{
      "python3", "-c",
      "import runpy, sys; sys.path[0] = sys.argv.pop(1); runpy.run_module('sonotile')", package};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  execvp(argv.front(), argv.data());
  throw Error("{} needs python3: {}", arguments.front(), std::generic_category().message(errno));
}

}  // namespace sonotile::core
