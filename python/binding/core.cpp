// sonotile._core: the C++ interface as it is. The package's Python files make it pleasant to use.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <sonotile/sonotile.hpp>

namespace sonotile {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

template <typename T>
using List = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <typename T>
std::vector<T> vector_of(const List<T>& list) {
  return {list.data(), list.data() + list.size()};
}

/// Shares the values, which live as long as the array does.
template <typename T>
nb::ndarray<nb::numpy, T> numpy_of(std::vector<T> values) {
  auto* kept = new std::vector<T>(std::move(values));
  return {kept->data(), {kept->size()}, nb::capsule(kept, [](void* p) noexcept {
            delete static_cast<std::vector<T>*>(p);
          })};
}

NumberType type_of(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  const auto code = static_cast<Code>(type.code);
  const int size = __builtin_ctz(type.bits) - 3;
  const bool whole = code == Code::Bool || code == Code::UInt || code == Code::Int;
  if (whole && size >= 0) return static_cast<NumberType>(2 * size + (code == Code::Int ? 1 : 0));
  if (code == Code::Bfloat) return NumberType::bf16;
  if (code == Code::Float && size == 1) return NumberType::f16;
  if (code == Code::Float && size == 2) return NumberType::f32;
  if (code == Code::Float && size == 3) return NumberType::f64;
  throw nb::type_error("its values are not real numbers");
}

Field field_of(const nb::ndarray<nb::ro>& array) {
  ArrayView view{array.data(), type_of(array.dtype())};
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    view.shape.push_back(array.shape_ptr()[axis]);
    view.strides.push_back(array.stride(axis));
  }
  const int device = array.device_type();
  if (device == nb::device::cuda::value || device == nb::device::cuda_managed::value) {
    view.gpu = array.device_id();
  } else if (device != nb::device::cpu::value && device != nb::device::cuda_host::value) {
    throw nb::type_error("it is neither on the host nor on an NVIDIA GPU");
  }
  const nb::gil_scoped_release release;
  return Field(view);
}

/// A field whose first index tells real parts from imaginary ones can be shared as complex.
template <typename Framework, typename T = float>
nb::ndarray<Framework, T> shared_array(const Field& field) {
  const std::vector<std::size_t> shape(field.shape().begin() + (std::is_same_v<T, float> ? 0 : 1),
                                       field.shape().end());
  const nb::capsule owner(new Field(field),
                          [](void* p) noexcept { delete static_cast<Field*>(p); });
  return {const_cast<float*>(field.data()),
          shape.size(),
          shape.data(),
          owner,
          nullptr,
          nb::dtype<T>(),
          field.gpu() ? nb::device::cuda::value : nb::device::cpu::value,
          field.gpu().value_or(0),
          'F'};
}

/// Now and then takes the GIL, to let Python handle Ctrl-C and to draw the bar.
Progress progress_of(nb::handle report) {
  using Clock = std::chrono::steady_clock;
  return [report, last = Clock::now()](Index done, Index total) mutable {
    if (Clock::now() - last < std::chrono::milliseconds(40) && (done < total || total == 0))
      return true;
    last = Clock::now();
    const nb::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    report(done, total);
    return true;
  };
}

void translate(const std::exception_ptr& failure, void* /*unused*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    const nb::object type =
        nb::module_::import_("sonotile._errors").attr("type_of")(static_cast<int>(error.kind()));
    PyErr_SetString(type.ptr(), error.what());
  }
}

/// A class of its own, since Python need not tell the kinds apart.
struct Place {
  Where where;
};

void bind_medium(nb::module_& module) {
  nb::class_<Field>(module, "Field")
      .def(nb::init<double>())
      .def_static("copy_of", &field_of)
      .def_prop_ro("shape", &Field::shape)
      .def_prop_ro("gpu", &Field::gpu)
      .def("to_numpy", [](const Field& field) { return shared_array<nb::numpy>(field.on_host()); })
      .def("to_dlpack", &shared_array<nb::array_api>, nb::sig("def to_dlpack(self) -> typing.Any"))
      .def("pairs_to_numpy",
           [](const Field& field) {
             return shared_array<nb::numpy, std::complex<float>>(field.on_host());
           })
      .def("pairs_to_dlpack", &shared_array<nb::array_api, std::complex<float>>,
           nb::sig("def pairs_to_dlpack(self) -> typing.Any"));

  nb::class_<Grid>(module, "Grid")
      .def("__init__",
           [](Grid* grid, const std::vector<Index>& shape, const std::vector<double>& spacing,
              const std::vector<Index>& pml, const std::vector<double>& pml_alpha,
              bool axisymmetric, bool pml_inside) {
             new (grid) Grid(shape, spacing, {pml, pml_alpha, axisymmetric, pml_inside});
           })
      .def_prop_ro("shape", &Grid::shape)
      .def_prop_ro("spacing", &Grid::spacing)
      .def_prop_ro("pml", [](const Grid& grid) { return grid.options().pml; })
      .def_prop_ro("pml_alpha", [](const Grid& grid) { return grid.options().pml_alpha; })
      .def_prop_ro("padded_shape", &Grid::padded_shape)
      .def("padding_before", &Grid::padding_before)
      .def("coordinate", &Grid::coordinate);

  nb::class_<Medium>(module, "Medium")
      .def(
          "__init__",
          [](Medium* place, const Field& speed, const Field& density, const Field& alpha_coeff,
             double alpha_power, int alpha_mode, const std::optional<Field>& b_on_a,
             const std::optional<Field>& shear_speed, const Field& alpha_coeff_shear) {
            const Medium medium{speed,
                                density,
                                alpha_coeff,
                                alpha_power,
                                static_cast<AlphaMode>(alpha_mode),
                                b_on_a,
                                shear_speed,
                                alpha_coeff_shear};
            check(medium);
            new (place) Medium(medium);
          },
          "sound_speed"_a, "density"_a, "alpha_coeff"_a, "alpha_power"_a, "alpha_mode"_a,
          "b_on_a"_a.none(), "shear_speed"_a.none(), "alpha_coeff_shear"_a);
}

void bind_places(nb::module_& module) {
  nb::class_<Element>(module, "Element")
      .def_ro("position", &Element::position)
      .def_ro("dimensions", &Element::dimensions);
  module.def("point", &point).def("disc", &disc).def("rectangle", &rectangle).def("bowl", &bowl);
  module.def("annulus", &annulus).def("line", &line).def("arc", &arc);
  nb::class_<Array>(module, "Array")
      .def(nb::init<std::vector<Element>>())
      .def("elements", &Array::elements, nb::rv_policy::copy)
      .def("delays", &Array::delays)
      .def("moved", &Array::moved)
      .def("rotated", &Array::rotated);
  nb::class_<Place>(module, "Place")
      .def_static("of_array", [](const Array& array) { return Place{array}; })
      .def_static("of_mask",
                  [](const std::vector<Index>& shape, const List<Index>& points) {
                    return Place{Mask(shape, vector_of(points))};
                  })
      .def_static("of_weights", [](const std::vector<Index>& shape, const List<Index>& starts,
                                   const List<Index>& points, const List<float>& values) {
        return Place{Weights(shape, {vector_of(starts), vector_of(points), vector_of(values)})};
      });
  module.def("tone_burst", [](double dt, double frequency, double cycles) {
    return numpy_of(tone_burst(dt, frequency, cycles));
  });
  module.def(
      "k_wave_weights",
      [](const Grid& grid, const List<double>& positions, double tolerance) {
        WeightRows row = k_wave_weights(grid, vector_of(positions), tolerance);
        return nb::make_tuple(numpy_of(std::move(row.points)), numpy_of(std::move(row.values)));
      },
      nb::sig("def k_wave_weights(grid: Grid, positions: typing.Any, tolerance: float, /) -> "
              "tuple[typing.Any, typing.Any]"));
}

void bind_shots(nb::module_& module) {
  nb::class_<Playback>(module, "Playback")
      .def("__init__", [](Playback* playback, const List<double>& delays,
                          const List<double>& weights, int mode) {
        new (playback)
            Playback{vector_of(delays), vector_of(weights), static_cast<SourceMode>(mode)};
      });
  nb::class_<Shot>(module, "Shot")
      .def(nb::init<>())
      .def("add_pressure",
           [](Shot& shot, const Place& place, const Field& signal, const Playback& playback) {
             shot.sources.emplace_back(PressureSource{place.where, signal, playback});
           })
      .def("add_velocity",
           [](Shot& shot, const Place& place, const std::array<std::optional<Field>, 3>& signals,
              const Playback& playback) {
             shot.sources.emplace_back(VelocitySource{place.where, signals, playback});
           })
      .def("add_stress",
           [](Shot& shot, const Place& place, const std::array<std::optional<Field>, 6>& signals,
              const Playback& playback) {
             shot.sources.emplace_back(StressSource{place.where, signals, playback});
           })
      .def(
          "add_initial_pressure",
          [](Shot& shot, const Field& field) { shot.sources.emplace_back(InitialPressure{field}); })
      .def("set_sensors", [](Shot& shot, const Place& place) { shot.sensors = place.where; })
      .def_rw("steps", &Shot::steps)
      .def_rw("record", &Shot::record)
      .def_rw("start", &Shot::start)
      .def_rw("frequency", &Shot::frequency)
      .def_rw("harmonics", &Shot::harmonics)
      .def_rw("on_device", &Shot::on_device);
  nb::class_<Result>(module, "Result")
      .def_ro("values", &Result::values, nb::rv_policy::copy)
      .def_ro("warnings", &Result::warnings)
      .def_ro("stepping_seconds", &Result::stepping_seconds);
}

void bind_steady(nb::module_& module) {
  nb::class_<PhasorSource>(module, "PhasorSource")
      .def(
          "__init__",
          [](PhasorSource* source, const Place& place, const List<std::complex<double>>& phasors,
             const Playback& playback, std::optional<int> axis) {
            new (source) PhasorSource{place.where, vector_of(phasors), playback, axis};
          },
          "place"_a, "phasors"_a, "playback"_a, "velocity_axis"_a.none());
  nb::class_<SteadyField>(module, "SteadyField")
      .def("at", [](const SteadyField& field,
                    const Place& place) { return numpy_of(field.at(place.where)); })
      .def_ro("p", &SteadyField::p, nb::rv_policy::copy)
      .def_ro("heat", &SteadyField::heat, nb::rv_policy::copy)
      .def_ro("intensity", &SteadyField::intensity, nb::rv_policy::copy)
      .def_ro("periods", &SteadyField::periods)
      .def_ro("error", &SteadyField::error)
      .def_ro("warnings", &SteadyField::warnings)
      .def_ro("stepping_seconds", &SteadyField::stepping_seconds);
}

void bind_options(nb::module_& module) {
  nb::enum_<BackendChoice>(module, "Backend")
      .value("auto", BackendChoice::automatic)
      .value("gpu", BackendChoice::gpu)
      .value("cpu", BackendChoice::cpu);
  nb::enum_<CpuIsaChoice>(module, "CpuIsa")
      .value("auto", CpuIsaChoice::automatic)
      .value("generic", CpuIsaChoice::generic)
      .value("avx2", CpuIsaChoice::avx2)
      .value("avx512", CpuIsaChoice::avx512);
  nb::class_<HardwareOptions>(module, "HardwareOptions")
      .def(nb::init<>())
      .def_rw("backend", &HardwareOptions::backend)
      .def_rw("gpus", &HardwareOptions::gpus)
      .def_rw("all_gpus", &HardwareOptions::all_gpus)
      .def_rw("slabs", &HardwareOptions::slabs)
      .def_rw("max_gpu_memory", &HardwareOptions::max_gpu_memory)
      .def_rw("threads", &HardwareOptions::threads)
      .def_rw("cpu_isa", &HardwareOptions::cpu_isa)
      .def_rw("clusters", &HardwareOptions::clusters)
      .def_rw("cache_kernels", &HardwareOptions::cache_kernels)
      .def_rw("kernel_cache", &HardwareOptions::kernel_cache)
      .def_rw("transport", &HardwareOptions::transport)
      .def_rw("local_decomposition", &HardwareOptions::local_decomposition)
      .def_rw("overlap", &HardwareOptions::overlap)
      .def_rw("blocks", &HardwareOptions::blocks)
      .def_rw("send_early", &HardwareOptions::send_early)
      .def_rw("separate_contexts", &HardwareOptions::separate_contexts);
}

void bind_simulation(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  nb::class_<Simulation>(module, "Simulation")
      .def(
          "__init__",
          [](Simulation* simulation, const Grid& grid, const Medium& medium,
             std::optional<double> dt, std::optional<double> cfl, std::optional<double> c_ref,
             const HardwareOptions& hardware, std::optional<int> communicator) {
            new (simulation) Simulation(grid, medium, {dt, cfl, c_ref, hardware, communicator});
          },
          "grid"_a, "medium"_a, "dt"_a.none(), "cfl"_a.none(), "c_ref"_a.none(), "hardware"_a,
          "communicator"_a.none(), without_gil)
      .def_prop_ro("dt", &Simulation::dt)
      .def_prop_ro("c_ref", &Simulation::c_ref)
      .def_prop_ro("hardware", &Simulation::hardware)
      .def_prop_ro("warnings", &Simulation::warnings)
      .def_prop_ro("shots_at_once", &Simulation::shots_at_once)
      .def("steps_for", &Simulation::steps_for)
      .def(
          "run",
          [](Simulation& simulation, const Shot& shot, nb::handle report) {
            return simulation.run(shot, progress_of(report));
          },
          without_gil)
      .def(
          "run_many",
          [](Simulation& simulation, const std::vector<Shot>& shots, nb::handle deliver,
             nb::handle report) {
            const auto with_gil = [&](Result result) {
              const nb::gil_scoped_acquire acquire;
              deliver(std::move(result));
            };
            simulation.run_many(shots, with_gil, progress_of(report));
          },
          without_gil)
      .def(
          "time_reversal",
          [](Simulation& simulation, const Place& sensors, const Field& data, int iterations,
             nb::handle report) {
            return simulation.time_reversal(sensors.where, data, iterations, progress_of(report));
          },
          without_gil)
      .def(
          "steady",
          [](Simulation& simulation, const std::vector<PhasorSource>& sources, double frequency,
             double tolerance, std::optional<Index> max_periods, bool on_device,
             nb::handle report) {
            return simulation.steady(sources, frequency, {tolerance, max_periods, on_device},
                                     progress_of(report));
          },
          "sources"_a, "frequency"_a, "tolerance"_a, "max_periods"_a.none(), "on_device"_a,
          "report"_a, without_gil)
      .def(
          "focus",
          [](Simulation& simulation, const Place& elements, const Coordinates& target,
             double frequency, nb::handle report) {
            return simulation.focus(elements.where, target, frequency, progress_of(report));
          },
          without_gil)
      .def("describe_input", [](Simulation& simulation, const Shot& shot, nb::handle write) {
        return simulation.describe_input(shot, [&](InputDataset dataset) {
          write(dataset.name, dataset.shape,
                dataset.integers.empty() ? nb::cast(numpy_of(std::move(dataset.reals)))
                                         : nb::cast(numpy_of(std::move(dataset.integers))));
        });
      });
}

void bind_heat(nb::module_& module) {
  nb::class_<Tissue>(module, "Tissue")
      .def(nb::init<>())
      .def_rw("thermal_conductivity", &Tissue::thermal_conductivity)
      .def_rw("diffusion_coeff", &Tissue::diffusion_coeff)
      .def_rw("density", &Tissue::density)
      .def_rw("specific_heat", &Tissue::specific_heat)
      .def_rw("perfusion_coeff", &Tissue::perfusion_coeff)
      .def_rw("blood_density", &Tissue::blood_density)
      .def_rw("blood_specific_heat", &Tissue::blood_specific_heat)
      .def_rw("blood_perfusion_rate", &Tissue::blood_perfusion_rate)
      .def_rw("blood_ambient_temperature", &Tissue::blood_ambient_temperature)
      .def_rw("diffusion_coeff_ref", &Tissue::diffusion_coeff_ref)
      .def_rw("perfusion_coeff_ref", &Tissue::perfusion_coeff_ref)
      .def("check", [](const Tissue& tissue) { check(tissue); });
  nb::class_<Protocol>(module, "Protocol")
      .def(nb::init<>())
      .def("add_segment",
           [](Protocol& protocol, Index steps, double dt, double scale, Index source) {
             protocol.segments.push_back({steps, dt, scale, source});
           })
      .def_rw("repeats", &Protocol::repeats)
      .def("duration", &duration_of);
  nb::enum_<Faces>(module, "Faces")
      .value("periodic", Faces::periodic)
      .value("insulating", Faces::insulating)
      .value("conducting", Faces::conducting);
  nb::class_<HeatOptions>(module, "HeatOptions")
      .def(nb::init<>())
      .def_rw("start_temperature", &HeatOptions::start_temperature)
      .def_rw("start_dose", &HeatOptions::start_dose)
      .def_rw("record", &HeatOptions::record)
      .def("set_sensors",
           [](HeatOptions& options, const Place& place) {
             const Mask* mask = std::get_if<Mask>(&place.where);
             if (mask == nullptr) throw nb::type_error("sensors must be a boolean mask");
             options.sensors = *mask;
           })
      .def_rw("faces", &HeatOptions::faces)
      .def_rw("substeps", &HeatOptions::substeps)
      .def_rw("jumps", &HeatOptions::jumps)
      .def_rw("spectral", &HeatOptions::spectral)
      .def_rw("on_device", &HeatOptions::on_device)
      .def_rw("hardware", &HeatOptions::hardware)
      .def_rw("mpi_communicator", &HeatOptions::mpi_communicator);
  nb::class_<HeatResult, Result>(module, "HeatResult")
      .def("times", [](const HeatResult& result) { return numpy_of(result.times); })
      .def_ro("substeps", &HeatResult::substeps)
      .def_ro("hardware", &HeatResult::hardware);
  module.def(
      "heat",
      [](const Grid& grid, const Tissue& tissue, const std::vector<Field>& sources,
         const Protocol& protocol, const HeatOptions& options, nb::handle report) {
        return heat(grid, tissue, sources, protocol, options, progress_of(report));
      },
      nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace
}  // namespace sonotile

NB_MODULE(_core, module) {
  // Objects that outlive the interpreter, as a notebook's do, are no fault.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(sonotile::translate);
  sonotile::bind_medium(module);
  sonotile::bind_places(module);
  sonotile::bind_shots(module);
  sonotile::bind_steady(module);
  sonotile::bind_options(module);
  sonotile::bind_simulation(module);
  sonotile::bind_heat(module);
}
