#include <cstdint>

// HDF5 1.14 refers to its S3 driver from the table of built-in drivers, and that driver needs
// libcurl and libcrypto. This entry point, which reports failure, keeps all three out of the link.
// NOLINTNEXTLINE(readability-identifier-naming): the name is HDF5's.
extern "C" std::int64_t H5FD_ros3_init() { return -1; }
