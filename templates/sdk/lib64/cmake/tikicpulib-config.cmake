# find_package(tikicpulib), for catgen's stand-in SDK. Its g++ hands what links to one of these targets to bisheng.
message(STATUS "tikicpulib: catgen's stand-in SDK. These tests run on its emulator, under its checker.")
foreach(soc
    ascend910B1 Ascend910B1 Ascend910B2 Ascend910B2C Ascend910B3 Ascend910B4 Ascend910B4-1 Ascend910_9362 Ascend910_9372
    Ascend910_9381 Ascend910_9382 Ascend910_9391 Ascend910_9392 ascend950pr_9599 Ascend950PR_9599 Ascend950PR_9589
    Ascend950PR_9579 Ascend950PR_957b Ascend950DT_9591 Ascend950DT_9581 Ascend950DT_9571)
    if(NOT TARGET tikicpulib::${soc})
        add_library(tikicpulib::${soc} INTERFACE IMPORTED)
        set_target_properties(tikicpulib::${soc} PROPERTIES
            INTERFACE_COMPILE_DEFINITIONS "ASCENDC_CPU_DEBUG=1;__CCE_KT_TEST__=1"
            INTERFACE_COMPILE_OPTIONS "--npu-soc=${soc}")
    endif()
endforeach()
