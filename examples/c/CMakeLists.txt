cmake_minimum_required(VERSION 3.16)
project(run_model LANGUAGES C)

find_package(Faltung REQUIRED)
add_executable(run_model run_model.c)
target_link_libraries(run_model PRIVATE Faltung::runtime)
add_executable(run_stream run_stream.c)
target_link_libraries(run_stream PRIVATE Faltung::runtime)
