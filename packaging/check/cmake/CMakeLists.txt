# A user's project: builds the programs in EXAMPLES, each shared and static.
cmake_minimum_required(VERSION 3.16)
project(examples C CXX)

find_package(lanebus 99 QUIET)
if(lanebus_FOUND)
  message(FATAL_ERROR "lanebus ${lanebus_VERSION} passed for version 99")
endif()
find_package(lanebus ${VERSION} REQUIRED)

foreach(suffix "" _static)
  foreach(name producer consumer embedded)
    add_executable(${name}${suffix} "${EXAMPLES}/${name}.c")
    target_link_libraries(${name}${suffix} PRIVATE lanebus::lanebus${suffix})
  endforeach()
  target_link_libraries(embedded${suffix} PRIVATE lanebus::lanebusd${suffix})
endforeach()

add_executable(typed "${EXAMPLES}/cpp/typed.cpp")
target_compile_features(typed PRIVATE cxx_std_20)
target_link_libraries(typed PRIVATE lanebus::lanebus)
