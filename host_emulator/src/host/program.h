// The compiled program: its kernels, and the state of its one device.
#pragma once

namespace catemu {

// Once a launch has failed, the device reports an exception and its memory means nothing.
bool deviceHasFailed();

} // namespace catemu
