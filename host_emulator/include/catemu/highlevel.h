// The runtime's entry points for the high-level API. Each call is one instruction of the vector pipe.
#pragma once

#include "catemu/vector.h"

namespace catemu::library {

// A tensor; or a scalar, which is `bits` or else the element at `address`. One with no type is absent.
struct Array {
    Address address;
    Type type = Type::Other;
    Narrow narrow = Narrow::None;
    bool isScalar = false;
    uint64_t bits = 0;

    bool isGiven() const { return type != Type::Other; }
};

// Where a function may keep its intermediate results: in the caller's buffer, or in what TPipe has left of UB.
struct Temporary {
    Address address;
    int64_t bytes = 0;
    bool isStack = true;
};
CATEMU_API Address stackBuffer();

// Element by element. `name` picks the row of the table in src/highlevel/elementwise.cpp.
struct Map {
    const char* name;
    Temporary temporary;
    int64_t count;
    bool reusesSource;
    Array to, a, b = {}, c = {};
    bool reducesRadians = false;
    Array cosine = {}; // SinCos's second result
};
CATEMU_API void map(const Map& map);

// Softmax and its kin

struct Rows {
    int64_t rows, columns, usedRows, usedColumns;
    bool isNz = false;
};
struct Softmax {
    enum class Form : uint8_t { Plain, Log, Simple, Flash, FlashV2, FlashV3 };

    const char* name;
    Form form;
    Temporary temporary;
    Rows shape;
    Array to, from, sum = {}, max = {};
    Array inSum = {}, inMax = {}, expMax = {}; // given when it goes on from earlier columns
    bool isCompact = false;                    // a row's statistic is one element, not a block of 32 bytes
    Array ownMax = {};                         // of these columns alone
    Array mean = {}, inMean = {};              // this and the rest are FlashV3's
    int64_t step = 1;
    float alpha = 0;
};
CATEMU_API void softmax(const Softmax& softmax);
CATEMU_API void softmaxGradient(const char* name, const Temporary& temporary, const Rows& shape, bool onlySums,
                                const Array& to, const Array& gradient, const Array& from);
// Fills each row whose maximum has those bits, and says whether there was one.
CATEMU_API bool adjustSoftmax(const Rows& shape, const Array& result, const Array& max, bool isCompact, uint32_t bits,
                              const Array& value);

// Normalisation

struct Norm {
    enum class Form : uint8_t { Rms, Layer, Deep, Separate, FromStatistics };

    const char* name;
    Form form;
    Temporary temporary;
    bool reusesSource;
    int64_t rows, columns, usedColumns;
    float reciprocal, epsilon; // the first of `usedColumns`
    Array to, from, gamma, beta = {};
    Array mean = {}, variance = {}, rstd = {}; // FromStatistics reads the first two
    Array residual = {};
    float alpha = 1;
};
CATEMU_API void normalise(const Norm& norm);
// Here `rows` counts channels, and `group` of them share their statistics.
CATEMU_API void normaliseGroups(const Norm& norm, int64_t channels, int64_t group);
CATEMU_API void normaliseBatch(const Norm& norm);
// Reads the statistics. `to` is the gradient of x.
CATEMU_API void normGradient(const Norm& norm, const Array& dy, const Array& normalised);
// `from` is the normalised x. Writes gamma and beta.
CATEMU_API void normWeightGradients(const Norm& norm, const Array& dy);

struct Welford {
    Temporary temporary;
    bool reusesSource;
    Array mean, variance, inMean, inVariance;
    int64_t length;
};
CATEMU_API void welfordUpdate(const Welford& welford, const Array& from, int64_t used, float weight, bool copiesRest);
// Without `counts`, the first `headLength` elements stand for `headCount` values each, and the rest for `tailCount`.
struct WelfordWeights {
    Array counts;
    int64_t headLength, headCount, tailCount;
    float ofMean, ofVariance;
};
CATEMU_API void welfordFinalize(const Welford& welford, const WelfordWeights& weights);

// Reductions

enum class Fold : uint8_t { Sum, Mean, Max, Min, Product, Any, All };
struct AxisReduction {
    const char* name;
    Fold fold;
    Temporary temporary;
    bool reusesSource;
    Array to, from;
    int64_t rows, columns;
    bool keepsRows, isPadded;
};
CATEMU_API void reduceAxis(const AxisReduction& reduction);
// Sum and Mean, whose rows are `stride` apart.
CATEMU_API void sumRows(const AxisReduction& reduction, int64_t stride, Type accumulator);
CATEMU_API void xorSum(const Temporary& temporary, bool reusesSource, const Array& to, const Array& a, const Array& b,
                       int64_t count);
CATEMU_API void cumulativeSum(const Temporary& temporary, const Array& to, const Array& lastRow, const Array& from,
                              int64_t rows, int64_t columns, bool alongRows);

// Sorting

CATEMU_API void sortAllRecords(const Temporary& temporary, const Array& records, const Array& scores,
                               const Array& indices, int64_t repeats);
CATEMU_API void extractRecords(const Array& scores, const Array& indices, const Array& records, int64_t repeats);
struct Ranking {
    Temporary temporary;
    bool reusesSource, descends, merges;
    Array values, indices, from, fromIndices;
    int64_t columns;
};
CATEMU_API void sortValues(const Ranking& ranking);
CATEMU_API void topK(const Ranking& ranking, int64_t rows, int64_t usedColumns, int64_t k, bool isSmall,
                     const Array& finished);

// Quantisation

struct Quantisation {
    enum class Form : uint8_t { Quantise, Dequantise, AntiQuantise }; // x * s + o, x * s, and (x + o) * s

    const char* name;
    Form form;
    Temporary temporary;
    Array to, from, scale, offset;
    int64_t rows, columns;
    int64_t rowsPerScale, columnsPerScale;
    Rounding rounding = Rounding::None;
    bool worksInHalf = false;
    int64_t usedColumns = columns, toStride = columns;
};
CATEMU_API void quantise(const Quantisation& quantisation);

// Functions that move, pick or make elements

struct Move {
    const char* name;
    Temporary temporary;
    Array to, from;
};
// `axis` is -1 for the form that takes any shapes.
CATEMU_API void broadcast(const Move& move, int64_t rank, const uint32_t* toShape, const uint32_t* fromShape, int axis);
CATEMU_API void padRows(const Move& move, int64_t rows, int64_t columns, int64_t usedColumns, int64_t left,
                        int64_t right, const Array& value);
CATEMU_API void unpadRows(const Move& move, int64_t rows, int64_t columns, int64_t right);
// `form` is a TransposeType.
CATEMU_API void transposeAxes(const Move& move, int form, const int64_t (&shape)[4]);
// Between NCDHW, which is `shape`, and NDC1HWC0 or FRACTAL_Z_3D.
CATEMU_API void changeFormat(const Move& move, const int64_t (&shape)[5], bool isFractal, bool toPlain);

struct Masked {
    Temporary temporary;
    Array to, mask;
    int64_t rows, columns, maskColumns;
};
CATEMU_API void selectByBytes(const Masked& masked, const Array& ifZero, const Array& otherwise, bool reusesMask);
CATEMU_API void dropOut(const Masked& masked, const Array& from, float keptShare, int mode);

CATEMU_API void progression(const Array& to, const Array& first, const Array& step, int64_t count);
CATEMU_API void philox(const Array& to, const uint32_t* key, const uint32_t* counter, int rounds, int64_t rows,
                       int64_t columns, int64_t stride);
// How many bytes from `address` on, in whole blocks and at most `bytes`, already hold that value.
CATEMU_API int64_t bytesThatHold(const Address& address, int64_t bytes, const Array& value);

} // namespace catemu::library
