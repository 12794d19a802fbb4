#include "engine/crew.hpp"

#include <algorithm>
#include <atomic>
#include <exception>

namespace sonotile::core {
namespace {

bool have_several_contexts(const Slabs& slabs) {
  const ferry::Stream* first = slabs.front().get().backend().stream();
  return first != nullptr && std::ranges::any_of(slabs, [&](const Slab& slab) {
           return slab.backend().stream()->context() != first->context();
         });
}

}  // namespace

Crew::Crew(const ferry::Communicator& ranks, const Slabs& slabs) {
  const int wanted = have_several_contexts(slabs) ? static_cast<int>(slabs.size()) : 1;
  std::vector<ferry::Communicator> handles{ranks};
  if (std::ranges::max(ranks.all_gather_value(wanted)) > 1) {
    try {
      handles = ranks.split_threads(wanted);
    } catch (const ferry::Error& error) {
      if (error.failure() == ferry::Failure::peer || error.failure() == ferry::Failure::timeout)
        throw;
      why_one_thread_ = error.what();
    }
  }
  for (std::size_t i = 0; i < handles.size(); ++i)
    members_.push_back({handles[i], handles.size() == 1 ? slabs : Slabs{slabs[i]}});
  ranks.together(
      [&] { threads_ = std::make_unique<ThreadPool>(static_cast<int>(members_.size())); });
}

Crew::~Crew() {
  // Their ends wait for each other.
  together([](Member& member) {
    member.coupling.reset();
    member.links.reset();
  });
}

void Crew::together(const Work& work) {
  threads_->for_each(std::ssize(members_),
                     [&](Index number, int /*thread*/) { work(members_[number]); });
}

void Crew::each(const Work& work) {
  std::exception_ptr cause;
  std::atomic_flag has_failed;
  together([&](Member& member) {
    try {
      std::optional<ferry::ContextScope> scope;
      if (const ferry::Stream* stream = member.slabs.front().get().backend().stream())
        scope.emplace(stream->context());
      work(member);
    } catch (const std::exception& error) {
      if (!has_failed.test_and_set()) cause = std::current_exception();
      if (members_.size() > 1) member.ranks.report_failure(error.what());
    }
  });
  if (cause) std::rethrow_exception(cause);
}

}  // namespace sonotile::core
