# Compiles resources/evidence into the program as :/evidence.packed, which is read several times as fast as JSON.
add_executable(steelyard-pack main.cpp)
target_link_libraries(steelyard-pack PRIVATE core_results)
steelyard_configure(steelyard-pack)

set(folder ${PROJECT_SOURCE_DIR}/resources/evidence)
set(packed ${CMAKE_CURRENT_BINARY_DIR}/evidence.packed)
file(GLOB files CONFIGURE_DEPENDS ${folder}/*.json)
add_custom_command(OUTPUT ${packed} COMMAND steelyard-pack ${folder} ${packed} DEPENDS steelyard-pack ${files})

file(CONFIGURE OUTPUT resources/empty.cpp CONTENT "")
add_library(steelyard_evidence STATIC ${CMAKE_CURRENT_BINARY_DIR}/resources/empty.cpp)
set_target_properties(steelyard_evidence PROPERTIES UNITY_BUILD OFF)
target_link_libraries(steelyard_evidence PRIVATE Qt6::Core)
qt_add_resources(steelyard_evidence evidence PREFIX / BASE ${CMAKE_CURRENT_BINARY_DIR} FILES ${packed}
    OPTIONS --no-compress)
