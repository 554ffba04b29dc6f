# find_package(ASC), for catgen's stand-in SDK.
get_filename_component(CATGEN_SDK "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE CACHE)
message(STATUS "ASC: catgen's stand-in SDK. This build is for a CPU emulator, and not for an NPU.")
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
# A project that is given no CATLASS checkout finds the wheel's headers here.
list(APPEND CMAKE_SYSTEM_PREFIX_PATH "${CATGEN_SDK}/catlass")
include("${CMAKE_CURRENT_LIST_DIR}/AscendCLibrary.cmake")
# Without these, CATLASS asks a device for them.
set(NPU_MODEL catgen-emulator CACHE STRING "The chip")
set(CANN_VERSION catgen-emulator CACHE STRING "The SDK's version")
