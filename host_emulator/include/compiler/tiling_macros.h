// How a kernel reads its tiling. This follows the user's own -include files, which may define any of these.
#pragma once

#define CATEMU_TILING_COPY(name, address, ...)                                                                         \
    ::catemu::TilingCopy<__VA_ARGS__> catemu_copy_of_##name((const __gm__ void*)(address))

#ifndef GET_TILING_DATA_WITH_STRUCT
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address)                                                             \
    CATEMU_TILING_COPY(name, address, Struct);                                                                         \
    Struct& name = catemu_copy_of_##name.value;
#endif

#ifndef GET_TILING_DATA
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(catemu_default_tiling, name, address)
#endif

#ifndef GET_TILING_DATA_MEMBER
#define GET_TILING_DATA_MEMBER(Struct, member, name, address)                                                          \
    CATEMU_TILING_COPY(name, (const __gm__ uint8_t*)(address) + __builtin_offsetof(Struct, member),                    \
                       decltype(((Struct*)nullptr)->member));                                                          \
    auto& name = catemu_copy_of_##name.value;
#endif

#ifndef GET_TILING_DATA_PTR_WITH_STRUCT
#define __tiling_data_ptr__ __gm__
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, address) __gm__ Struct* name = (__gm__ Struct*)(address);
#endif

#ifndef COPY_TILING_WITH_STRUCT
#define COPY_TILING_WITH_STRUCT(Struct, address, name)                                                                 \
    CATEMU_TILING_COPY(name, address, Struct);                                                                         \
    Struct* name = &catemu_copy_of_##name.value;
#endif

#ifndef COPY_TILING_WITH_ARRAY
#define COPY_TILING_WITH_ARRAY(Element, count, address, name)                                                          \
    CATEMU_TILING_COPY(name, address, Element[count]);                                                                 \
    Element(*name)[count] = &catemu_copy_of_##name.value;
#endif
