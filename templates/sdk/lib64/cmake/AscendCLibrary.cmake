# A library of kernels. Plain C++ that links it can include aclrtlaunch_<kernel>.h for each of them.
function(ascendc_library name kind)
    set(sdk "${CATGEN_SDK}")
    set(headers "${CMAKE_BINARY_DIR}/include/${name}")
    file(MAKE_DIRECTORY "${headers}")
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE ASC)
    add_library(${name} ${kind} ${ARGN})
    target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:ASC>:--catgen-launchers=${headers}>")
    if(SOC_VERSION)
        target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:ASC>:--npu-soc=${SOC_VERSION}>")
    endif()
    target_include_directories(${name} INTERFACE "${headers}" "${sdk}/include")
    target_link_directories(${name} INTERFACE "${sdk}/lib64")

    # Compiling the library writes the headers, so its users have to wait for that, with Ninja too.
    add_custom_target(${name}_built)
    add_dependencies(${name}_built ${name})
    add_library(${name}_headers INTERFACE)
    add_dependencies(${name}_headers ${name}_built)
    set_property(TARGET ${name} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${name}_headers ascendcl)

    install(TARGETS ${name} DESTINATION lib)
    install(DIRECTORY "${headers}" DESTINATION include)
endfunction()

function(ascendc_compile_definitions name)
    target_compile_definitions(${name} ${ARGN})
endfunction()

function(ascendc_include_directories name)
    target_include_directories(${name} ${ARGN})
endfunction()

function(ascendc_compile_options name)
    list(REMOVE_ITEM ARGN -forward-options-to-host-compiler)
    target_compile_options(${name} ${ARGN})
endfunction()
