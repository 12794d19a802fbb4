// Preloaded over MPICH, this calls itself Cray's, and aborts as that does if its GPU support is on
// and the library for that is not in the process. With GTL defined, it stands for that library.

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

#ifdef GTL

extern "C" int gtl_is_here() { return 1; }

#else

namespace {

void* mpich(const char* symbol) {
  return dlsym(dlopen("libmpich.so.12", RTLD_NOW | RTLD_GLOBAL), symbol);
}

// ferry finds MPI in the process, and loads none.
[[maybe_unused]] const void* const loaded = mpich("MPI_Init_thread");

}  // namespace

extern "C" int MPI_Get_library_version(char* version, int* length) {
  constexpr std::string_view text = "MPI VERSION    : CRAY MPICH version 8.1.28";
  std::memcpy(version, text.data(), text.size() + 1);
  *length = text.size();
  return 0;
}

extern "C" int MPI_Init_thread(int* argc, char*** argv, int wanted, int* given) {
  const char* support = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  if (support != nullptr && *support == '1' && dlsym(RTLD_DEFAULT, "gtl_is_here") == nullptr)
    std::abort();
  return reinterpret_cast<int (*)(int*, char***, int, int*)>(mpich("MPI_Init_thread"))(
      argc, argv, wanted, given);
}

#endif
