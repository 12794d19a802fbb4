#pragma once

#include <cstddef>

/// The part of NVRTC's C interface that we use, so that building needs no toolkit. It is the same
/// in CUDA 12 and 13. A result of 0 is success.
extern "C" {

struct NvrtcProgram;

int nvrtcVersion(int* major, int* minor);
int nvrtcGetNumSupportedArchs(int* count);
int nvrtcGetSupportedArchs(int* architectures);
const char* nvrtcGetErrorString(int result);

int nvrtcCreateProgram(NvrtcProgram** program, const char* source, const char* name,
                       int header_count, const char* const* headers, const char* const* names);
int nvrtcDestroyProgram(NvrtcProgram** program);
int nvrtcCompileProgram(NvrtcProgram* program, int option_count, const char* const* options);

int nvrtcGetProgramLogSize(NvrtcProgram* program, std::size_t* size);
int nvrtcGetProgramLog(NvrtcProgram* program, char* log);
int nvrtcGetCUBINSize(NvrtcProgram* program, std::size_t* size);
int nvrtcGetCUBIN(NvrtcProgram* program, char* cubin);
int nvrtcGetPTXSize(NvrtcProgram* program, std::size_t* size);
int nvrtcGetPTX(NvrtcProgram* program, char* ptx);
}
