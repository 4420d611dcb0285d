# Compiled into the program as :/FOLDER/FILE, so that it finds them wherever it is installed.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.json *.qss *.svg *.steelyard *.txt)
list(FILTER files EXCLUDE REGEX "^(CMakeLists.txt|evidence/)") # tools/pack compiles the evidence
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(steelyard_resources STATIC ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
set_target_properties(steelyard_resources PROPERTIES UNITY_BUILD OFF)
target_link_libraries(steelyard_resources PRIVATE Qt6::Core)
qt_add_resources(steelyard_resources steelyard PREFIX / FILES ${files} OPTIONS --no-compress) # for a quicker start
