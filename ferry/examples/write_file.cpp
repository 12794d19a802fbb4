// Writes device memory to a file, reads it back, and says which path the data took.
//
//   ferry_write_file FILE [auto|gds|cufile|staged]

#include <cstdint>
#include <cstdio>
#include <ferry/memory.hpp>
#include <ferry/storage.hpp>
#include <numeric>
#include <stdexcept>
#include <vector>

int main(int argc, char** argv) {
  try {
    if (argc < 2) throw std::runtime_error("give a file to write");
    const ferry::Context context(ferry::Driver::load(), 0);
    const ferry::Stream stream(context);
    std::vector<std::uint32_t> values(1 << 22);
    std::iota(values.begin(), values.end(), 0);
    const ferry::DeviceBuffer buffer(context, values.size() * sizeof(std::uint32_t));
    ferry::Pipeline(context).upload(stream, buffer.data(), values.data(), buffer.size());

    const ferry::Storage storage(context, {ferry::parse_storage_mode(argc > 2 ? argv[2] : "auto")});
    ferry::File file(storage, argv[1], ferry::Access::create);
    file.write(stream, buffer.data(), {.offset = 0, .bytes = buffer.size()});

    std::vector<std::uint32_t> stored(values.size());
    file.read(stored.data(), {0, buffer.size()});
    if (stored != values) throw std::runtime_error("the file differs from the device's memory");
    std::printf("wrote %zu bytes, path %s%s%s\n", buffer.size(),
                std::string(to_string(file.path())).c_str(), file.reason().empty() ? "" : ": ",
                file.reason().c_str());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ferry_write_file: %s\n", error.what());
    return 1;
  }
}
