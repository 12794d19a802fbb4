# Builds with the compilers, C library and libraries of the conda environment that the variable
# SONOTILE_TOOLCHAIN names, and with none of this machine's. scripts/release.sh creates it.
set(toolchain $ENV{SONOTILE_TOOLCHAIN})
set(CMAKE_C_COMPILER ${toolchain}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${toolchain}/bin/x86_64-conda-linux-gnu-g++)

set(CMAKE_PREFIX_PATH ${toolchain} ${toolchain}/targets/x86_64-linux)
set(CMAKE_FIND_ROOT_PATH ${toolchain})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit ON)

# Messages that name a source file leave out the place of the checkout.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH checkout)
set(CMAKE_CXX_FLAGS_INIT "\"-ffile-prefix-map=${checkout}/=\"")

# conda's GCC makes every program look for libraries in the environment; GCC's own specs do not.
# GCC's runtime is linked in, because RHEL 8's is older than this compiler.
set(link_flags "-specs=builtin.specs -static-libstdc++")
# With new tags, a site's NCCL in LD_LIBRARY_PATH comes before that of NVIDIA's wheel.
string(APPEND link_flags " -Wl,--enable-new-dtags,-z,relro,-z,now")
set(CMAKE_EXE_LINKER_FLAGS_INIT "${link_flags} -static-libgcc")
# Exceptions cross from one shared library to another only if both use the system's unwinder.
set(CMAKE_SHARED_LINKER_FLAGS_INIT ${link_flags})
set(CMAKE_MODULE_LINKER_FLAGS_INIT ${link_flags})
