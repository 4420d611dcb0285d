include_guard()
include(${CMAKE_CURRENT_LIST_DIR}/Warnings.cmake)

option(STEELYARD_PCH "Precompile library headers: fast rebuilds while editing, in place of unity builds" OFF)

function(steelyard_configure target)
    steelyard_warnings(${target})
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
    target_compile_definitions(${target} PRIVATE QT_RESTRICTED_CAST_FROM_ASCII QT_NO_CAST_TO_ASCII)
    if(STEELYARD_PCH AND TARGET steelyard_pch)
        target_link_libraries(${target} PRIVATE steelyard_pch_flags)
        target_precompile_headers(${target} REUSE_FROM steelyard_pch)
    endif()
endfunction()

# One static library of every source file in and below the current folder.
function(steelyard_library name)
    cmake_parse_arguments(ARG "MOC" "" "PUBLIC;PRIVATE" ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
    add_library(${name} STATIC ${sources})
    set_target_properties(${name} PROPERTIES AUTOMOC ${ARG_MOC})
    target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
    steelyard_configure(${name})
endfunction()

# One test program for the current folder; each tst_NAME.cpp in it is the CTest test FOLDER.NAME.
# Sharing a program keeps build and lint times low. GUI tests get a QApplication, offscreen.
function(steelyard_tests folder)
    cmake_parse_arguments(ARG "GUI" "" "LINK;DEPENDS" ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
    set(program test_${folder})
    add_executable(${program} ${sources})
    set_target_properties(${program} PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    target_link_libraries(${program} PRIVATE ${ARG_LINK} $<IF:$<BOOL:${ARG_GUI}>,test_gui_main,test_main>)
    steelyard_configure(${program})
    # Optimising the tests themselves would cost more time than it saves.
    target_compile_options(${program} PRIVATE $<$<CONFIG:Release>:-O0>)
    # A test that reads an empty optional, or past a vector's end, must not pass on what happens to lie there.
    target_compile_definitions(${program} PRIVATE _GLIBCXX_ASSERTIONS)
    if(ARG_DEPENDS)
        add_dependencies(${program} ${ARG_DEPENDS})
    endif()
    foreach(source IN LISTS sources)
        if(source MATCHES "/tst_([a-z0-9_]+)\\.cpp$")
            add_test(NAME ${folder}.${CMAKE_MATCH_1} COMMAND ${program} ${CMAKE_MATCH_1})
        endif()
    endforeach()
endfunction()

# A benchmark program, built by the target `benchmarks` and run by `./dev bench`.
function(steelyard_benchmark name)
    cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
    add_executable(bench_${name} ${ARG_SOURCES})
    set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
    target_link_libraries(bench_${name} PRIVATE ${ARG_LINK})
    steelyard_configure(bench_${name})
    add_dependencies(benchmarks bench_${name})
endfunction()
