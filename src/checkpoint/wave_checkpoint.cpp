#include "checkpoint/wave_checkpoint.hpp"

#include "models/acoustic/saved_state.hpp"
#include "models/acoustic/schedule.hpp"
#include "models/elastic/saved_state.hpp"

namespace sonotile::core {
namespace {

/// A checkpoint of commit 5d8bce8 has none of these attributes.
constexpr std::array<std::pair<const char*, double EnergyBudget::*>, 2> energy_values{{
    {"energy_allowance", &EnergyBudget::allowance},
    {"energy_peak", &EnergyBudget::peak},
}};
constexpr const char* sums_attribute = "first_steady_step";
constexpr const char* rows_attribute = "pressure_spectra";

}  // namespace

WaveCheckpoint::WaveCheckpoint(std::string path, const Problem& problem, Recording& recording,
                               const std::string& method, const InputDigests& digests,
                               std::optional<Permissions> permissions, ferry::Communicator ranks)
    : problem_(problem),
      recording_(recording),
      file_(std::move(path), {problem.steps, spell_recording(recording) + method, digests},
            std::move(permissions), std::move(ranks)),
      has_older_sums_(found().steps > 0 && (recording.has_tones() || recording.has_means()) &&
                      !file_.note(sums_attribute)) {
  if (has_older_sums_ && found().steps > acoustic::first_step_of_steady_sums(problem, recording)) {
    recording.continues_older_sums = true;
    recording.first_steady_step = recording.first_step;
  }
  file_.require_room(state(nullptr, acoustic::PressureForm::plane_spectra));
}

SavedState WaveCheckpoint::state(OutputFile* output, acoustic::PressureForm form,
                                 bool with_steady_sums) const {
  SavedState saved{problem_.elastic
                       ? elastic::saved_arrays(problem_, recording_)
                       : acoustic::saved_arrays(problem_, recording_, form, with_steady_sums)};
  for (const Result result : series_results(problem_.grid, recording_)) {
    saved.series.push_back({name_of(result), recording_.first_step, problem_.sensors.size(),
                            [=](Index first, std::span<float> values) {
                              output->read_at_sensors(result, first, values);
                            },
                            [=](Index first, std::span<const float> values) {
                              output->write_at_sensors(result, first, values);
                            }});
  }
  return saved;
}

void WaveCheckpoint::restore(WaveShot& shot, OutputFile* output) const {
  using acoustic::PressureForm;
  const PressureForm form =
      file_.note(rows_attribute) ? PressureForm::row_spectra : PressureForm::plane_spectra;
  // Older sums that the run does not continue lie before its window.
  file_.restore(state(output, form, !has_older_sums_ || recording_.continues_older_sums),
                shot.own_slabs());
  if (!acoustic::takes_as_saved(shot.own_slabs().front(), form)) {
    file_.read(saved_pressure(problem_.grid, form).stored, [&](const RecordReader& read) {
      for (const Slab& slab : shot.own_slabs()) convert_pressure(problem_.grid, slab, form, read);
    });
  }
  shot.energy_budget() = {};
  for (const auto& [name, value] : energy_values) {
    if (const auto text = file_.note(name)) shot.energy_budget().*value = number_in<double>(*text);
  }
}

void WaveCheckpoint::save(const Milestone& reached, WaveShot& shot, OutputFile* output) const {
  Notes notes;
  if (problem_.elastic) notes["model"] = "elastic";
  for (const auto& [name, value] : energy_values)
    notes[name] = formatted("{}", shot.energy_budget().*value);
  if (!recording_.continues_older_sums)
    notes[sums_attribute] = std::to_string(recording_.first_steady_step + 1);
  const acoustic::PressureForm form = acoustic::pressure_form_of(shot.own_slabs().front());
  if (form == acoustic::PressureForm::row_spectra) notes[rows_attribute] = "rows";
  file_.save(reached, notes, state(output, form), shot.own_slabs());
}

}  // namespace sonotile::core
