#pragma once

// What CMake or C++ might take for syntax: a;b ${HOME} @HOME@ "[[" \n )"
__device__ inline float scale(float value) { return FACTOR * sinf(value); }
