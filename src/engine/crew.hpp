#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/thread_pool.hpp"
#include "engine/coupling.hpp"

namespace sonotile::core {

/// The host threads that queue one rank's work. Slabs in contexts of their own have a thread each,
/// since one thread's calls to the driver would set the pace of many GPUs.
class Crew {
 public:
  /// What one thread drives. It is a rank of its own.
  struct Member {
    ferry::Communicator ranks;
    Slabs slabs;
    std::unique_ptr<FabricLinks> links{};
    std::unique_ptr<Coupling> coupling{};
  };
  using Work = std::function<void(Member& member)>;

  /// Collective, as is the end of a crew.
  Crew(const ferry::Communicator& ranks, const Slabs& slabs);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  /// Between calls of `each` and `together`, the caller's thread may use them.
  [[nodiscard]] std::span<Member> members() { return members_; }
  /// Why several GPUs have only one thread, if they do.
  [[nodiscard]] const std::optional<std::string>& why_one_thread() const { return why_one_thread_; }

  /// Runs `work` for all members at once. It must fail on all ranks or on none.
  void together(const Work& work);
  /// Likewise, but a failure of one member ends the waits of all others.
  void each(const Work& work);

 private:
  std::vector<Member> members_;
  std::optional<std::string> why_one_thread_;
  std::unique_ptr<ThreadPool> threads_;
};

}  // namespace sonotile::core
