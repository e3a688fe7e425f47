cmake_minimum_required(VERSION 3.18)
project(smoothing LANGUAGES NONE)
find_package(Python REQUIRED COMPONENTS Interpreter)

add_custom_target(fortran ALL VERBATIM
  COMMAND ${Python_EXECUTABLE} -m cufc package ${CMAKE_CURRENT_SOURCE_DIR}/fortran/filters.cuf -o _fortran)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/_fortran DESTINATION smoothing)
