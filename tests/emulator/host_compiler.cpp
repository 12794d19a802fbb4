#include "emulator/host_compiler.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <vector>

#include "embedded/prelude.hpp"
#include "support/temporary_folder.hpp"

namespace sonotile::core::emulator {
namespace {

namespace fs = std::filesystem;
using testing::TemporaryFolder;

/// Runs the compiler in `folder`, adding what it says to the file `log` there.
bool run_compiler(const TemporaryFolder& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {HOST_COMPILER, "-std=c++20", "-w", "-pipe"});
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  // The solver may have been started with no PATH, and the compiler needs its assembler and linker.
  std::string path = "PATH=" + fs::path(HOST_COMPILER).parent_path().string() + ":/usr/bin:/bin";
  char* environment[] = {path.data(), nullptr};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.path().c_str());
  posix_spawn_file_actions_addopen(&actions, 2, "log", O_WRONLY | O_CREAT | O_APPEND, 0600);
  pid_t child = 0;
  const int error = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environment);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), HOST_COMPILER);
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

/// The position after the first pair of braces that opens at or after `at`.
std::size_t end_of_body(std::string_view text, std::size_t at) {
  int depth = 0;
  do {
    at = text.find_first_of("{}", at);
    depth += text.at(at++) == '{' ? 1 : -1;
  } while (depth > 0);
  return at;
}

/// Removes each `__global__` from preprocessed text, and puts a launcher right after that kernel:
/// in its namespace, and on its last line, so that line numbers hold.
std::string add_launchers(std::string text) {
  constexpr std::string_view marker = "__global__", cluster_marker = "__cluster_dims__",
                             blanks = " \t\n";
  for (auto at = text.find(marker); at != std::string::npos; at = text.find(marker, at)) {
    text.erase(at, marker.size());
    std::string cluster_blocks = "0";
    if (const auto dims = text.find(cluster_marker, at); dims < text.find('(', at)) {
      const auto end = text.find(')', dims) + 1;
      cluster_blocks =
          text.substr(dims + cluster_marker.size(), end - dims - cluster_marker.size());
      text.erase(dims, end - dims);
    }
    const auto last = text.find_last_not_of(blanks, text.find('(', at) - 1);
    const auto first = text.find_last_of(blanks, last) + 1;
    text.insert(
        end_of_body(text, last),
        fmt::format("extern \"C\" [[gnu::visibility(\"default\")]] void {0}_launch("
                    "const unsigned* grid, const unsigned* block, unsigned shared, void** p) {{"
                    "::sonotile::core::emulator::launch(\"{0}\", grid, block, shared, {1},"
                    "[](void** q) {{ ::sonotile::core::emulator::run_thread({0}, q); }}, p); }}",
                    text.substr(first, last + 1 - first), cluster_blocks));
  }
  return text;
}

}  // namespace

jit::Binary compile_for_host(const jit::Program& program, const fs::path& runtime) {
  const TemporaryFolder folder;
  for (const auto& headers : {prelude(), program.headers})
    for (const SourceFile& header : headers) folder.write(header.name, header.text);
  folder.write("source.cpp", fmt::format("#line 1 \"{}\"\n{}", program.name, program.source));

  std::vector<std::string> preprocess{
      "-E", "-nostdinc", "-I.", "-o", "all.ii", "-include", "emulator/prelude.cuh", "source.cpp"};
  for (const std::string& option : program.options) {
    constexpr std::string_view define = "--define-macro=";
    if (option.starts_with("-D")) preprocess.push_back(option);
    if (option == "--no-cache") preprocess.emplace_back("-DEMULATOR_NO_CACHE");
    if (option.starts_with(define)) preprocess.push_back("-D" + option.substr(define.size()));
  }
  bool succeeded = run_compiler(folder, preprocess);
  if (succeeded) {
    folder.write("all.ii", add_launchers(folder.read("all.ii")));
    // A GPU faults on a misaligned access, so the emulator traps on one.
    succeeded = run_compiler(
        folder, {"-Og", "-fno-strict-aliasing", "-fno-exceptions", "-fno-math-errno",
                 "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error", "-fPIC", "-shared",
                 "-fvisibility=hidden", "-nodefaultlibs", "-Wl,--no-undefined", "-o", "module.so",
                 "all.ii", runtime.string(), "-lm", "-lc", "-lgcc"});
  }
  return {.image = succeeded ? folder.read("module.so") : "", .log = folder.read("log")};
}

}  // namespace sonotile::core::emulator
