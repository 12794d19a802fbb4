#include <algorithm>
#include <ferry/memory.hpp>

#include "api/boundary.hpp"
#include "api/checks.hpp"
#include "api/field_state.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/host_memory.hpp"
#include "engine/field_loader.hpp"
#include "gpu/gpu_backend.hpp"
#include "hardware/capacity.hpp"
#include "hardware/threads.hpp"

namespace sonotile {
namespace api {
namespace {

/// Fewer values are not worth a thread, or huge pages.
constexpr Index many_values = Index{1} << 20;

/// A back end for a few jobs, on the device that holds an array.
class Workbench {
 public:
  Workbench(std::optional<int> gpu, Index values)
      : pool_(gpu ? 1
                  : static_cast<int>(
                        std::clamp<Index>(values / many_values, 1, core::thread_count({}, 1)))) {
    if (gpu) {
      const auto device = core::gpu::open_device(ferry::Driver::load(), *gpu, {});
      backend_ = std::make_unique<core::gpu::GpuBackend>(device, pool_);
    } else {
      backend_ = core::cpu::make_backend("auto", pool_);
    }
  }

  core::Backend& operator*() const { return *backend_; }
  core::Backend* operator->() const { return backend_.get(); }

 private:
  core::ThreadPool pool_;
  std::unique_ptr<core::Backend> backend_;
};

void copy_values(const ferry::Context& context, float* to, const float* from, Index count) {
  const ferry::Stream stream(context);
  stream.copy(to, from, sizeof(float) * count);
  stream.synchronize();
}

core::Import import_of(const ArrayView& array) {
  const int dimensions = static_cast<int>(array.shape.size());
  core::Import job{.from = array.data, .type = static_cast<core::Number>(array.type)};
  Index stride = 1;
  for (int axis = dimensions - 1; axis >= 0; stride *= array.shape[axis--]) {
    const int place = axis > 0 && axis == dimensions - 1 ? 2 : axis;
    job.size[place] = array.shape[axis];
    job.stride[place] = array.strides.empty() ? stride : array.strides[axis];
  }
  return job;
}

Field imported(const ArrayView& array) {
  if (array.shape.size() > 3) {
    refuse("an array has the shape {}, but may have at most 3 dimensions", spelled(array.shape));
  }
  if (!array.strides.empty() && array.strides.size() != array.shape.size()) {
    refuse("an array has {} strides for {} dimensions", array.strides.size(), array.shape.size());
  }
  const Index count = count_of(array.shape);
  if (count == 0) return blank_field(array.shape);
  if (array.data == nullptr) refuse("an array has no data");

  const Workbench bench(array.gpu, count);
  std::optional<ferry::Context> context;
  if (array.gpu) {
    context = bench->stream()->context();
    // The caller may have written it on any stream.
    context->synchronize();
  }
  const Field field = blank_field(array.shape, context);
  core::Import job = import_of(array);
  job.to = values_to_fill(field).data();
  bench->apply(job);
  bench->finish();
  return array.shape.empty() ? field.on_host() : field;
}

void survey(const Field& field) {
  const Field::State& state = field.state();
  const Workbench bench(field.gpu(), field.size());
  constexpr Index piece = 4096;
  const auto piece_with = [&](bool largest) {
    const Index first =
        piece * core::extreme_row(*bench, field.data(), field.size(), piece, largest);
    return std::pair(
        first, values_from(field, field.data() + first, std::min(piece, field.size() - first)));
  };
  const auto [first, values] = piece_with(false);
  const auto lowest = std::ranges::min_element(
      values, {}, [](float value) { return std::isfinite(value) ? value : -HUGE_VALF; });
  state.lowest_position = first + (lowest - values.begin());
  state.extremes = {*lowest, std::ranges::max(piece_with(true).second)};
}

}  // namespace

Field blank_field(std::vector<Index> shape, const std::optional<ferry::Context>& context) {
  const Index count = count_of(shape);
  const Index bytes = Index{sizeof(float)} * std::max<Index>(count, 1);
  auto state = std::make_shared<Field::State>();
  state->shape = std::move(shape);
  state->context = context;
  const auto own = [&](const auto& memory) {
    state->values = {memory, reinterpret_cast<float*>(memory->data())};
  };
  if (context) {
    own(std::make_shared<ferry::DeviceBuffer>(*context, bytes));
  } else if (count < many_values) {
    own(std::make_shared<std::vector<std::byte>>(bytes));
  } else {
    core::check_host_capacity({bytes, bytes}, core::available_host_memory());
    own(std::make_shared<core::cpu::HostMemory>(bytes));
  }
  return Field(std::move(state));
}

Field on_gpu(const Field& field, const ferry::Context& context) {
  if (field.gpu()) return field;
  Field copy = blank_field(field.shape(), context);
  copy_values(context, values_to_fill(copy).data(), field.data(), field.size());
  return copy;
}

core::Extremes require(core::Bound bound, std::string_view name, const Field& field) {
  if (field.size() == 0) refuse("{} is empty", name);
  const Field::State& state = field.state();
  std::call_once(state.surveyed, survey, field);
  const float lowest = state.extremes.lowest;
  if (!core::find_violation({&lowest, 1}, bound)) return state.extremes;
  std::vector<Index> place;
  for (Index rest = state.lowest_position; const Index size : field.shape()) {
    place.push_back(rest % size);
    rest /= size;
  }
  refuse("{} is {}{}; it must be {}", name, lowest,
         place.empty() ? "" : " at index " + spelled(place), core::describe(bound));
}

std::vector<float> values_at(const Field& field, const std::vector<Index>& positions) {
  std::vector<float> values(positions.size());
  if (field.gpu() && !positions.empty()) {
    const Workbench bench(field.gpu(), 0);
    auto* found = bench->allocate<float>(std::ssize(values));
    bench->apply(core::Gather{field.data(), bench->copy_of(positions), std::ssize(values), found});
    bench->download(values.data(), found, sizeof(float) * values.size());
  } else {
    const bool uniform = field.shape().empty();
    std::ranges::transform(positions, values.begin(),
                           [&](Index position) { return field.data()[uniform ? 0 : position]; });
  }
  return values;
}

void with_backend(std::optional<int> gpu, Index values,
                  const std::function<void(core::Backend&)>& work) {
  const Workbench bench(gpu, values);
  work(*bench);
  bench->finish();
}

void apply_on(std::optional<int> gpu, Index values, const core::Call& items) {
  with_backend(gpu, values, [&](core::Backend& backend) { backend.apply(items); });
}

std::vector<float> values_from(const Field& field, const float* first, Index count) {
  const std::optional<ferry::Context>& context = field.state().context;
  if (!context) return {first, first + count};
  std::vector<float> values(count);
  copy_values(*context, values.data(), first, count);
  return values;
}

}  // namespace api

Field::Field(double value) : Field(api::blank_field({})) {
  api::values_to_fill(*this)[0] = static_cast<float>(value);
}

Field::Field(const ArrayView& array) : Field(api::guarded([&] { return api::imported(array); })) {}

Field::Field(const std::vector<float>& values)
    : Field(ArrayView{.data = values.data(), .shape = {std::ssize(values)}}) {}

const std::vector<Index>& Field::shape() const { return state_->shape; }
Index Field::size() const { return api::count_of(state_->shape); }
const float* Field::data() const { return state_->values.get(); }

std::optional<int> Field::gpu() const {
  const std::optional<ferry::Context>& context = state_->context;
  return context ? std::optional(context->device().ordinal) : std::nullopt;
}

Field Field::on_host() const {
  const std::optional<ferry::Context>& context = state_->context;
  if (!context) return *this;
  return api::guarded([&] {
    Field copy = api::blank_field(shape());
    api::copy_values(*context, api::values_to_fill(copy).data(), data(), size());
    return copy;
  });
}

}  // namespace sonotile
