#include "host/division.h"

#include <dlfcn.h>

#include <cstdint>

namespace catemu {

// x86's div and idiv are: prefixes, the opcode, a byte that gives the operand's form, and what that form needs.
bool skipDivision(greg_t* registers) {
    const uint8_t* code = reinterpret_cast<const uint8_t*>(registers[REG_RIP]);
    Dl_info library, runtime;
    dladdr(reinterpret_cast<void*>(skipDivision), &runtime);
    if (dladdr(code, &library) && library.dli_fbase == runtime.dli_fbase) {
        return false;
    }
    while (*code == 0x66 || (*code & 0xf0) == 0x40) {
        ++code;
    }
    const uint8_t opcode = *code++, form = *code++;
    if ((opcode & 0xfe) != 0xf6 || (form & 0x30) != 0x30) {
        return false;
    }
    const int mode = form >> 6, base = mode != 3 && (form & 7) == 4 ? *code++ & 7 : form & 7;
    code += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    registers[REG_RIP] = reinterpret_cast<greg_t>(code);
    registers[REG_RAX] |= opcode == 0xf6 ? 0xffff : 0xffffffff;
    registers[REG_RDX] |= opcode == 0xf6 ? 0 : 0xffffffff;
    return true;
}

} // namespace catemu
