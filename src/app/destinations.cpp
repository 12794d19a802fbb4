#include "app/destinations.hpp"

#include "io/output_path.hpp"
#include "io/xdmf.hpp"

namespace sonotile {

std::vector<std::string> checked_outputs(const Options& options) {
  if (options.output.empty()) return {};
  std::vector<std::string> paths{options.output};
  if (options.xdmf) paths.push_back(xdmf_path(options.output));
  for (const std::string& path : paths) {
    require_replaceable(path, options.input);
    require_separate_checkpoint(options.checkpoint_file, options.input, path);
  }
  return paths;
}

}  // namespace sonotile
