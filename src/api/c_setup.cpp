// The C interface: errors, fields, setups and places.

#include <algorithm>

#include "api/boundary.hpp"
#include "api/c_handles.hpp"

namespace sonotile::api {
namespace {

thread_local std::string last_error;

int word_number(std::string_view name, std::string_view word,
                std::initializer_list<std::string_view> words) {
  const auto* found = std::ranges::find(words, word);
  if (found == words.end()) {
    refuse("{} is \"{}\"; it must be one of {}", name, core::printable(word),
           fmt::join(words, ", "));
  }
  return static_cast<int>(found - words.begin());
}

bool set_map(Medium& medium, std::string_view name, const Field& map) {
  if (name == "sound_speed") {
    medium.sound_speed = map;
  } else if (name == "density") {
    medium.density = map;
  } else if (name == "alpha_coeff") {
    medium.alpha_coeff = map;
  } else if (name == "BonA") {
    medium.b_on_a = map;
  } else if (name == "shear_speed") {
    medium.shear_speed = map;
  } else if (name == "alpha_coeff_shear") {
    medium.alpha_coeff_shear = map;
  } else {
    return false;
  }
  return true;
}

int small_number(std::string_view name, double value) {
  if (std::abs(value) > INT32_MAX) refuse("{} is {}, which is too large", name, value);
  return static_cast<int>(whole_number(name, value));
}

bool set_list(sonotile_setup& setup, std::string_view name, const std::vector<double>& values) {
  const auto wholes = [&](auto& list) {
    list.clear();
    for (const double value : values) list.push_back(small_number(name, value));
  };
  if (name == "pml") {
    wholes(setup.grid.pml);
  } else if (name == "pml_alpha") {
    setup.grid.pml_alpha = values;
  } else if (name == "gpus") {
    wholes(setup.options.hardware.gpus);
  } else {
    return false;
  }
  return true;
}

bool set_number(sonotile_setup& setup, std::string_view name, double value) {
  SimulationOptions& options = setup.options;
  if (name == "axisymmetric") {
    setup.grid.axisymmetric = value != 0;
  } else if (name == "pml_inside") {
    setup.grid.pml_inside = value != 0;
  } else if (name == "alpha_power") {
    setup.medium.alpha_power = value;
  } else if (name == "dt") {
    options.dt = value;
  } else if (name == "cfl") {
    options.cfl = value;
  } else if (name == "c_ref") {
    options.c_ref = value;
  } else if (name == "slabs") {
    options.hardware.slabs = small_number(name, value);
  } else if (name == "threads") {
    options.hardware.threads = small_number(name, value);
  } else if (name == "max_gpu_memory") {
    options.hardware.max_gpu_memory = whole_number(name, value);
  } else if (name == "comm") {
    options.mpi_communicator = small_number(name, value);
  } else {
    return set_list(setup, name, {value}) || set_map(setup.medium, name, value);
  }
  return true;
}

bool set_word(sonotile_setup& setup, std::string_view name, std::string_view word) {
  HardwareOptions& hardware = setup.options.hardware;
  if (name == "alpha_mode") {
    setup.medium.alpha_mode = static_cast<AlphaMode>(
        word_number(name, word, {"full", "no_dispersion", "no_absorption", "checked"}));
  } else if (name == "backend") {
    hardware.backend = static_cast<BackendChoice>(word_number(name, word, {"auto", "gpu", "cpu"}));
  } else if (name == "gpus") {
    hardware.all_gpus = word_number(name, word, {"all"}) == 0;
  } else if (name == "transport") {
    hardware.transport = word;
  } else if (name == "kernel_cache") {
    hardware.cache_kernels = word != "off";
    hardware.kernel_cache = word;
  } else {
    return false;
  }
  return true;
}

/// `set` returns false if it does not know the name.
template <typename Set>
sonotile_status set_in(sonotile_setup* setup, const char* name, const char* kind, const Set& set) {
  return status_of([&] {
    if (set(given("setup", setup), std::string_view(&given("name", name)))) return;
    refuse("\"{}\" is not the name of a {} in a setup", core::printable(name), kind);
  });
}

template <typename Make>
sonotile_status add_element(sonotile_places* array, const Make& make) {
  return status_of([&] {
    if (given("array", array).where && array->elements.empty()) refuse("a mask takes no elements");
    array->elements.push_back(make());
    array->where.reset();
  });
}

}  // namespace

sonotile_status status_of(const std::function<void()>& work) noexcept {
  try {
    guarded(work);
    return SONOTILE_OK;
  } catch (const std::exception& failure) {
    last_error = failure.what();
    const auto* error = dynamic_cast<const Error*>(&failure);
    return error != nullptr ? static_cast<sonotile_status>(error->kind()) : SONOTILE_FAILED;
  }
}

Index whole_number(std::string_view name, double value) {
  if (!(std::abs(value) < 0x1p62 && value == std::floor(value))) {
    refuse("{} is {}; it must be a whole number", name, value);
  }
  return static_cast<Index>(value);
}

const Where& where_of(sonotile_places* places) {
  std::optional<Where>& where = given("the mask or array", places).where;
  return where ? *where : where.emplace(Array(places->elements));
}

}  // namespace sonotile::api

using namespace sonotile;
using namespace sonotile::api;

const char* sonotile_last_error() { return last_error.c_str(); }

sonotile_status sonotile_field_number(double value, sonotile_field** field) {
  return create(field, [&] { return Field(value); });
}

sonotile_status sonotile_field_copy(const void* data, sonotile_type type, int dimensions,
                                    const int64_t* shape, const int64_t* strides, int gpu,
                                    sonotile_field** field) {
  return create(field, [&] {
    return Field(ArrayView{data, type == SONOTILE_FLOAT64 ? NumberType::f64 : NumberType::f32,
                           list_of("shape", shape, dimensions),
                           list_of("strides", strides, strides != nullptr ? dimensions : 0),
                           gpu == SONOTILE_HOST ? std::nullopt : std::optional(gpu)});
  });
}

int sonotile_field_shape(const sonotile_field* field, int64_t shape[3]) {
  return static_cast<int>(std::ranges::copy(field->field.shape(), shape).out - shape);
}
int sonotile_field_gpu(const sonotile_field* field) {
  return field->field.gpu().value_or(SONOTILE_HOST);
}
const float* sonotile_field_data(const sonotile_field* field) { return field->field.data(); }
void sonotile_field_free(sonotile_field* field) { delete field; }

sonotile_status sonotile_setup_create(int dimensions, const int64_t* shape, const double* spacing,
                                      sonotile_setup** setup) {
  return create(setup, [&] {
    return sonotile_setup{list_of("shape", shape, dimensions),
                          list_of("spacing", spacing, dimensions)};
  });
}

sonotile_status sonotile_setup_map(sonotile_setup* setup, const char* name,
                                   const sonotile_field* map) {
  return set_in(setup, name, "map", [&](sonotile_setup& own, std::string_view key) {
    return set_map(own.medium, key, given("map", map).field);
  });
}

sonotile_status sonotile_setup_number(sonotile_setup* setup, const char* name, double value) {
  return set_in(setup, name, "number", [&](sonotile_setup& own, std::string_view key) {
    return set_number(own, key, value);
  });
}

sonotile_status sonotile_setup_list(sonotile_setup* setup, const char* name, int count,
                                    const double* values) {
  return set_in(setup, name, "list", [&](sonotile_setup& own, std::string_view key) {
    return set_list(own, key, list_of("values", values, count));
  });
}

sonotile_status sonotile_setup_word(sonotile_setup* setup, const char* name, const char* word) {
  return set_in(setup, name, "word", [&](sonotile_setup& own, std::string_view key) {
    return set_word(own, key, &given("word", word));
  });
}

void sonotile_setup_free(sonotile_setup* setup) { delete setup; }

sonotile_status sonotile_mask_create(int dimensions, const int64_t* shape, int64_t count,
                                     const int64_t* points, sonotile_places** mask) {
  return create(mask, [&] {
    return sonotile_places{
        {}, Mask(list_of("shape", shape, dimensions), list_of("points", points, count))};
  });
}

sonotile_status sonotile_array_create(sonotile_places** array) {
  return create(array, [] { return sonotile_places(); });
}

sonotile_status sonotile_array_add_point(sonotile_places* array, int dimensions,
                                         const double* position) {
  return add_element(array, [&] { return point(list_of("position", position, dimensions)); });
}

sonotile_status sonotile_array_add_disc(sonotile_places* array, const double* position,
                                        double diameter, const double* normal) {
  return add_element(array, [&] {
    return disc(list_of("position", position, 3), diameter, list_of("normal", normal, 3));
  });
}

sonotile_status sonotile_array_add_rectangle(sonotile_places* array, const double* position,
                                             double width, double height, const double* normal,
                                             const double* up) {
  return add_element(array, [&] {
    return rectangle(list_of("position", position, 3), {width, height},
                     list_of("normal", normal, 3), list_of("up", up, 3));
  });
}

sonotile_status sonotile_array_add_annulus(sonotile_places* array, const double* position,
                                           double radius, double inner_diameter,
                                           double outer_diameter, const double* focus) {
  return add_element(array, [&] {
    return annulus(list_of("position", position, 3), radius, inner_diameter, outer_diameter,
                   list_of("focus", focus, 3));
  });
}

sonotile_status sonotile_array_add_line(sonotile_places* array, const double* start,
                                        const double* end) {
  return add_element(array,
                     [&] { return line(list_of("start", start, 2), list_of("end", end, 2)); });
}

sonotile_status sonotile_array_add_arc(sonotile_places* array, const double* position,
                                       double radius, double diameter, const double* focus) {
  return add_element(array, [&] {
    return arc(list_of("position", position, 2), radius, diameter, list_of("focus", focus, 2));
  });
}

sonotile_status sonotile_array_delays(sonotile_places* array, const double* focus,
                                      double sound_speed, double* delays) {
  return status_of([&] {
    const auto* elements = std::get_if<Array>(&where_of(array));
    if (elements == nullptr) refuse("a mask has no delays");
    const Coordinates target = list_of("focus", focus, elements->elements()[0].dimensions);
    std::ranges::copy(elements->delays(target, sound_speed), &given("delays", delays));
  });
}

void sonotile_places_free(sonotile_places* places) { delete places; }

sonotile_status sonotile_tone_burst(double dt, double frequency, double cycles,
                                    sonotile_field** signal) {
  return create(signal, [&] { return Field(tone_burst(dt, frequency, cycles)); });
}
