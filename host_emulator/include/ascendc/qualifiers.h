// The language's qualifiers. Under clang they are attributes, which catgen/emulator/native reads in the code that it
// makes. Under cppyy they are nothing.
#pragma once

#ifndef CATEMU_ARCH
#define CATEMU_ARCH __NPU_ARCH__ // which, as with the NPU compiler, clang's pass over host code does not have
#endif
// Those of catemu/features.h that decide what is declared.
#define CATEMU_HAS_REGISTERS (CATEMU_ARCH == 3510)
#define CATEMU_HAS_SMALL_FLOATS (CATEMU_ARCH == 3510)

#ifdef CATEMU_CLANG
#define CATEMU_ATTRIBUTES(...) __attribute__((__VA_ARGS__))
#define CATEMU_KEYWORD(word) word // compiler/keywords.h gives it its meaning
// The functions between these two can be called from kernels. Include the C++ library's headers before them.
#define CATEMU_BEGIN_DEVICE_API _Pragma("clang force_cuda_host_device begin")
#define CATEMU_END_DEVICE_API _Pragma("clang force_cuda_host_device end")
#ifdef ASCENDC_CPU_DEBUG // SetKernelMode says
#define KERNEL_TASK_TYPE_DEFAULT(type)
#else
#define KERNEL_TASK_TYPE_DEFAULT(type) __builtin_annotation(0, "task " #type);
#endif
#else
#define CATEMU_ATTRIBUTES(...)
#define CATEMU_KEYWORD(word)
#define CATEMU_BEGIN_DEVICE_API
#define CATEMU_END_DEVICE_API
#define KERNEL_TASK_TYPE_DEFAULT(type)
#endif

#define __aicore__ CATEMU_KEYWORD(__aicore__)
#define __host__ CATEMU_ATTRIBUTES(__host__)
#define __host_aicore__ __host__ __aicore__
#define __global__ CATEMU_KEYWORD(__global__)
#define __cube__ __mix__(1, 0)
#define __vector__ __mix__(0, 1)
#define __mix__(cubes, vectors) CATEMU_ATTRIBUTES(__annotate__("cores", int(cubes), int(vectors)))
#define __schedmode__(mode) CATEMU_ATTRIBUTES(__annotate__("schedule", int(mode)))
#define __forceinline__ inline
#define __kfc_workspace__ CATEMU_ATTRIBUTES(__annotate__("system workspace"))
#define __simd_vf__ __aicore__ CATEMU_ATTRIBUTES(__annotate__("vector function"))
#define __simd_callee__ __aicore__ CATEMU_ATTRIBUTES(__annotate__("vector callee"))
#define __simt_vf__ __aicore__
#define __simt_callee__ __aicore__
#define __launch_bounds__(...)
#define LAUNCH_BOUND(...)
#define __callee__
#if defined(CATEMU_CLANG) && !defined(ASCENDC_CPU_DEBUG) // glue.py gives each core its own
#define __BLOCK_LOCAL__ __attribute__((device)) __thread
#else
#define __BLOCK_LOCAL__
#endif
#define __no_simd_vf_fusion__
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
#define ASCENDC_HOST_AICORE __host_aicore__

#define __gm__ CATEMU_KEYWORD(__gm__)
#define __ubuf__ CATEMU_KEYWORD(__ubuf__)
#define __local_mem__ __ubuf__
#define __cbuf__ CATEMU_KEYWORD(__cbuf__)
#define __ca__ CATEMU_KEYWORD(__ca__)
#define __cb__ CATEMU_KEYWORD(__cb__)
#define __cc__ CATEMU_KEYWORD(__cc__)
#define __fbuf__ CATEMU_KEYWORD(__fbuf__)
#define GM_ADDR __gm__ uint8_t*
