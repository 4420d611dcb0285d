cmake_minimum_required(VERSION 3.25)
project(Steelyard VERSION 0.2.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(GNUInstallDirs)
include(CTest)
include(cmake/Targets.cmake)

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Concurrent Network Sql Svg Widgets PrintSupport Test)
find_package(nlohmann_json 3.11 REQUIRED)

if(STEELYARD_PCH)
    include(cmake/PrecompiledHeaders.cmake)
endif()

add_subdirectory(gpu)
add_subdirectory(resources)
add_subdirectory(core)
add_subdirectory(views)
add_subdirectory(app)
add_subdirectory(tools/bundle)
add_subdirectory(tools/pack)
add_subdirectory(packaging)

if(BUILD_TESTING)
    add_subdirectory(tests)
endif()
