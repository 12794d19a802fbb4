#include "engine/step_buffers.hpp"

#include <cstring>
#include <limits>

namespace sonotile::core {
namespace {

constexpr long long no_bad_step = std::numeric_limits<long long>::max();

}  // namespace

StepBuffers::StepBuffers(Backend& backend, Index steps_per_batch, Index signals_per_step,
                         Index samples_per_step)
    : signals_per_step_(signals_per_step), samples_per_step_(samples_per_step) {
  for (Slot& slot : slots_) {
    slot.signals = backend.mirror(sizeof(float) * (1 + steps_per_batch * signals_per_step));
    slot.samples = backend.mirror(samples_offset({}, steps_per_batch));
  }
  reset();
}

void StepBuffers::reset() {
  for (Slot& slot : slots_) {
    std::memcpy(slot.samples->on_host(), &no_bad_step, sizeof no_bad_step);
    slot.samples->send(sizeof no_bad_step);
  }
}

Index StepBuffers::samples_offset(const Batch& batch, Index step) const {
  return Index{sizeof no_bad_step} +
         Index{sizeof(float)} * (step - batch.steps.begin) * samples_per_step_;
}

std::span<float> StepBuffers::signals(const Batch& batch, Index step) const {
  auto* first = reinterpret_cast<float*>(slots_.at(batch.slot).signals->on_host());
  return {first + (step - batch.steps.begin) * signals_per_step_,
          static_cast<std::size_t>(signals_per_step_)};
}

void StepBuffers::send_signals(const Batch& batch) {
  if (signals_per_step_ == 0) return;
  slots_.at(batch.slot).signals->send(sizeof(float) * batch.steps.size() * signals_per_step_);
}

Frame StepBuffers::frame(const Batch& batch, Index step) const {
  const Slot& slot = slots_.at(batch.slot);
  std::byte* samples = slot.samples->on_device();
  return {.step = step,
          .signals = reinterpret_cast<const float*>(slot.signals->on_device()) +
                     (step - batch.steps.begin) * signals_per_step_,
          .samples = reinterpret_cast<float*>(samples + samples_offset(batch, step)),
          .first_bad_step = reinterpret_cast<long long*>(samples)};
}

void StepBuffers::fetch(const Batch& batch, bool sampled) {
  slots_.at(batch.slot)
      .samples->fetch(samples_offset(batch, sampled ? batch.steps.end : batch.steps.begin));
}

std::optional<Index> StepBuffers::wait(const Batch& batch) {
  Mirror& samples = *slots_.at(batch.slot).samples;
  samples.wait();
  long long step = 0;
  std::memcpy(&step, samples.on_host(), sizeof step);
  return step == no_bad_step ? std::nullopt : std::optional<Index>(step);
}

std::span<const float> StepBuffers::samples(const Batch& batch, Index step) const {
  const std::byte* row = slots_.at(batch.slot).samples->on_host() + samples_offset(batch, step);
  return {reinterpret_cast<const float*>(row), static_cast<std::size_t>(samples_per_step_)};
}

}  // namespace sonotile::core
