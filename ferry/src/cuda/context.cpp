#include "ferry/context.hpp"

#include <utility>

#include "core/text.hpp"
#include "cuda/api.hpp"

namespace ferry {

struct Context::State {
  State(const Driver& loaded, int ordinal, ContextKind wanted)
      : driver(loaded), info(describe_device(loaded, ordinal)), kind(wanted) {
    const cuda::Api& api = driver.api();
    api.device_get(&device, ordinal);
    if (kind == ContextKind::primary) {
      api.primary_retain(&handle, device);
    } else {
      api.context_create(&handle, 0, device);
      api.context_pop(&handle);
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (kind == ContextKind::primary) {
      driver.api().primary_release.attempt(device);
    } else {
      driver.api().context_destroy.attempt(handle);
    }
  }

  Driver driver;
  DeviceInfo info;
  ContextKind kind;
  int device = 0;
  cuda::Handle handle = nullptr;
};

Context::Context(const Driver& driver, int ordinal, ContextKind kind)
    : state_(std::make_shared<State>(driver, ordinal, kind)) {}

const Driver& Context::driver() const { return state_->driver; }
const DeviceInfo& Context::device() const { return state_->info; }
ContextKind Context::kind() const { return state_->kind; }
void* Context::native() const { return state_->handle; }

std::size_t Context::free_memory() const {
  std::size_t free = 0;
  std::size_t total = 0;
  cuda::Current(*this)->memory_info(&free, &total);
  return free;
}

void Context::release_stacks() const {
  cuda::Current(*this)->context_set_limit(cuda::limit_stack_size, 0);
}

void Context::synchronize() const { cuda::Current(*this)->context_synchronize(); }

void Context::make_current() const { driver().api().context_set(native()); }

bool Context::enable_peer_access(const Context& peer) const {
  // The driver refuses to make peers of two contexts on one GPU, whose kernels reach each other's
  // memory as it is.
  if (device().ordinal == peer.device().ordinal) return true;
  const cuda::Result result = cuda::Current(*this)->context_enable_peer.attempt(peer.native(), 0);
  return result == cuda::success || result == cuda::peer_access_already_enabled;
}

ContextScope::ContextScope(const Context& context)
    : context_(context), outer_(cuda::known_context) {
  context.driver().api().context_push(context.native());
  cuda::known_context = context.native();
}

ContextScope::~ContextScope() {
  cuda::Handle popped = nullptr;
  context_.driver().api().context_pop.attempt(&popped);
  cuda::known_context = outer_;
}

namespace detail {

Resource::Resource(const Context& context, void* handle, Release release)
    : context_(std::make_unique<Context>(context)), handle_(handle), release_(release) {}

Resource::Resource(Resource&& other) noexcept
    : context_(std::move(other.context_)),
      handle_(std::exchange(other.handle_, nullptr)),
      release_(other.release_) {}

Resource& Resource::operator=(Resource&& other) noexcept {
  Resource taken(std::move(other));
  std::swap(context_, taken.context_);
  std::swap(handle_, taken.handle_);
  std::swap(release_, taken.release_);
  return *this;
}

Resource::~Resource() {
  if (handle_ != nullptr && release_ != nullptr) release_(*cuda::Current(*context_), handle_);
}

const Context& Resource::context() const {
  if (!context_) fail(Failure::invalid_argument, "the object is empty or has been moved from");
  return *context_;
}

}  // namespace detail
}  // namespace ferry
