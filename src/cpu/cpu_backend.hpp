#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/thread_pool.hpp"
#include "engine/backend.hpp"

namespace sonotile::core::cpu {

/// The instruction set that `wanted` (auto, generic, avx2 or avx512) comes to on this processor.
[[nodiscard]] std::string choose_instruction_set(std::string_view wanted);

[[nodiscard]] Preferences preferences(std::string_view instruction_set);

[[nodiscard]] std::unique_ptr<Backend> make_backend(std::string_view instruction_set,
                                                    ThreadPool& pool);

}  // namespace sonotile::core::cpu
