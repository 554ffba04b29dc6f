# Source this file to build for catgen's CPU emulator in place of an NPU.
export ASCEND_HOME_PATH=@FOLDER@
export ASCEND_TOOLKIT_HOME="$ASCEND_HOME_PATH"
export PATH="$ASCEND_HOME_PATH/bin:$PATH"
export LD_LIBRARY_PATH="$ASCEND_HOME_PATH/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export CXX=c++ # or CMake would take the one beside the C compiler
export CMAKE_PREFIX_PATH="$ASCEND_HOME_PATH/lib64/cmake${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
echo "catgen: this shell now builds for the CPU emulator, and not for an NPU" >&2
