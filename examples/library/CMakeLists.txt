#   cmake -S examples/library -B build-examples -DCMAKE_PREFIX_PATH=INSTALLATION
cmake_minimum_required(VERSION 3.22)
project(sonotile_examples LANGUAGES C CXX)

find_package(sonotile REQUIRED)

add_executable(steer steer.cpp)
target_link_libraries(steer PRIVATE sonotile::sonotile)

add_executable(absorb absorb.c)
target_link_libraries(absorb PRIVATE sonotile::sonotile m)

add_executable(echo echo.c)
target_link_libraries(echo PRIVATE sonotile::sonotile)
