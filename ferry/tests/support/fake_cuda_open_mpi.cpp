// Preloaded over Open MPI, this makes it seem to have been built for CUDA.

extern "C" {
bool opal_built_with_cuda_support = true;
}
