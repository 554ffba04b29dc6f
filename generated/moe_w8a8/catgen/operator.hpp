// Host code for a two-phase operator: it checks aclTensors against what the kernel can address.
#ifndef CATGEN_OPERATOR_HPP
#define CATGEN_OPERATOR_HPP

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include <acl/acl.h>
#include <aclnn/acl_meta.h>
#include <opdev/op_errno.h>

namespace Catgen::Operator {

enum class Layout { DENSE, ROW_MAJOR, COLUMN_MAJOR, ZN };

struct View {
    void* data = nullptr;
    int64_t pitch = 0;  // elements from one row to the next, or one column
    int64_t stride = 0; // elements from one matrix to the next
};

// An axis of a tensor: one of the kernel's sizes, a part of one (rounded up), or a number that the spec has fixed.
struct Extent {
    Extent(uint32_t* size) : size(size) {}

    static Extent Part(uint32_t* size, int64_t divisor) {
        Extent extent(size);
        extent.divisor = divisor;
        return extent;
    }

    static Extent Fixed(int64_t value) {
        Extent extent(nullptr);
        extent.fixed = value;
        return extent;
    }

    uint32_t* size;
    int64_t divisor = 1;
    int64_t fixed = 0;
};

// Keeps the first fault, and prints its cause. After one, the other checks do nothing.
class Checker {
public:
    explicit Checker(char const* function) : function(function) {}

    bool Fail(aclnnStatus code, char const* subject, std::string const& cause) {
        if (status == ACLNN_SUCCESS) {
            status = code;
            std::fprintf(stderr, "%s: %s %s (status %d)\n", function, subject, cause.c_str(), code);
        }
        return false;
    }

    bool NotNull(char const* name, void const* pointer) {
        return pointer != nullptr || Fail(ACLNN_ERR_PARAM_NULLPTR, name, "is null");
    }

    bool Workspace(void const* workspace, uint64_t size, uint64_t needed) {
        if (size < needed) {
            return Fail(ACLNN_ERR_PARAM_INVALID, "workspaceSize", "must be at least " + std::to_string(needed));
        }
        return needed == 0 || NotNull("workspace", workspace);
    }

    // An extent that is still 0 is set from the tensor. Without `anyStride`, its matrices must follow each other.
    View Read(char const* name, aclTensor const* tensor, aclDataType type, int64_t bits, Layout layout,
              std::vector<Extent> const& extents, bool anyStride = false) {
        if (status != ACLNN_SUCCESS) {
            return {};
        }
        View view;
        aclDataType givenType = ACL_DT_UNDEFINED;
        aclFormat format = ACL_FORMAT_UNDEFINED;
        int64_t offset = 0;
        aclGetDataType(tensor, &givenType);
        aclGetFormat(tensor, &format);
        aclGetViewOffset(tensor, &offset);
        aclGetRawTensorAddr(tensor, &view.data);
        Numbers shape = Get(aclGetViewShape, tensor), strides = Get(aclGetViewStrides, tensor);
        if (givenType != type) {
            Fail(ACLNN_ERR_PARAM_INVALID, name,
                 "has aclDataType " + std::to_string(givenType) + "; it must have " + std::to_string(type));
        } else if (layout == Layout::ZN ? format != ACL_FORMAT_FRACTAL_NZ : !IsPlain(format)) {
            Fail(ACLNN_ERR_PARAM_INVALID, name, layout == Layout::ZN ? "must be FRACTAL_NZ" : "must be ND");
        } else if (CheckShape(name, shape, extents) && CheckStrides(name, shape, strides, layout, anyStride, view)) {
            if (layout == Layout::ZN && offset != 0) {
                Fail(ACLNN_ERR_PARAM_INVALID, name, "is FRACTAL_NZ, so its offset must be 0");
            } else if (offset * bits % 8 != 0) {
                Fail(ACLNN_ERR_PARAM_INVALID, name, "starts in the middle of a byte");
            } else if (NotNull((name + std::string("'s address")).c_str(), view.data)) {
                view.data = static_cast<uint8_t*>(view.data) + offset * bits / 8;
            }
        }
        return view;
    }

    aclnnStatus status = ACLNN_SUCCESS;

private:
    using Numbers = std::vector<int64_t>;

    // Frameworks label a plain tensor of three axes NCL, and one of four NCHW.
    static bool IsPlain(aclFormat format) {
        return format == ACL_FORMAT_ND || format == ACL_FORMAT_NCL || format == ACL_FORMAT_NCHW;
    }

    static Numbers Get(aclnnStatus (*getter)(aclTensor const*, int64_t**, uint64_t*), aclTensor const* tensor) {
        int64_t* values = nullptr;
        uint64_t count = 0;
        Numbers numbers =
            getter(tensor, &values, &count) == ACLNN_SUCCESS ? Numbers(values, values + count) : Numbers();
        delete[] values;
        return numbers;
    }

    static std::string Text(Numbers const& numbers) {
        std::string text;
        for (int64_t number : numbers) {
            text += (text.empty() ? "" : ", ") + std::to_string(number);
        }
        return "[" + text + "]";
    }

    bool CheckShape(char const* name, Numbers const& shape, std::vector<Extent> const& extents) {
        auto refuse = [&](std::string const& rule) {
            return Fail(ACLNN_ERR_PARAM_INVALID, name, "has shape " + Text(shape) + "; " + rule);
        };
        if (shape.size() != extents.size()) {
            return refuse("its rank must be " + std::to_string(extents.size()));
        }
        Numbers wanted;
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            Extent const& extent = extents[axis];
            if (shape[axis] < 1 || shape[axis] > INT32_MAX / extent.divisor) {
                return refuse("each extent must be 1 to " + std::to_string(INT32_MAX / extent.divisor));
            }
            if (extent.size != nullptr && *extent.size == 0) {
                *extent.size = static_cast<uint32_t>(shape[axis] * extent.divisor);
            }
            wanted.push_back(extent.size != nullptr ? (*extent.size - 1) / extent.divisor + 1 : extent.fixed);
        }
        return shape == wanted || refuse("it must be " + Text(wanted));
    }

    // The stride of an axis of extent 1 means nothing.
    bool CheckStrides(char const* name, Numbers const& shape, Numbers const& strides, Layout layout, bool anyStride,
                      View& view) {
        size_t rank = shape.size();
        bool pitched = layout == Layout::ROW_MAJOR || layout == Layout::COLUMN_MAJOR;
        Numbers wanted(rank);
        int64_t step = 1;
        for (size_t level = 0; level < rank && strides.size() == rank; ++level) {
            size_t axis = layout == Layout::COLUMN_MAJOR && level < 2 ? rank - 2 + level : rank - 1 - level;
            int64_t given = shape[axis] == 1 ? step : strides[axis];
            if (pitched && level == 1) {
                view.pitch = step = given > step ? given : step;
            } else if (pitched && level == 2 && anyStride && given > 0) {
                view.stride = step = given;
            }
            wanted[axis] = shape[axis] == 1 ? strides[axis] : step;
            step *= shape[axis];
        }
        return strides == wanted ||
               Fail(ACLNN_ERR_PARAM_INVALID, name,
                    "has strides " + Text(strides) + "; its layout needs ones like " + Text(wanted));
    }

    char const* function;
};

} // namespace Catgen::Operator

#endif // CATGEN_OPERATOR_HPP
