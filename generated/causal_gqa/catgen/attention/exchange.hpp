// What a cube core and its vector cores hand to each other, and the flags that go with it.
#ifndef CATGEN_ATTENTION_EXCHANGE_HPP
#define CATGEN_ATTENTION_EXCHANGE_HPP

#include "../flags.hpp"
#include "../rows/tile.hpp"
#include "walk.hpp"

namespace Catgen::Attention {

constexpr uint16_t SCORES_STORED = 0;
constexpr uint16_t WEIGHTS_STORED = 1;
constexpr uint16_t PRODUCT_STORED = 2;
constexpr uint16_t RESULT_READ = 3; // for results that go straight to UB

// Where a step's scores, weights and product pass between the cores. Scores and weights lie a unit of keys at a time.
// On the Ascend 950 that is on chip: each 128 columns that the cube core finishes take the next stage of a ring in UB.
template <class Config>
struct Exchange {
    using Element = typename Config::Element;
    static constexpr bool ON_CHIP = CATLASS_ARCH == 3510;
    static constexpr uint32_t VALUE_PITCH = RoundUp<Rows::LANES>(Config::VALUE_DIM);
    static constexpr uint32_t OF_UNIT = Config::ROWS * UNIT; // elements
    static constexpr uint32_t SCORE_BYTES = Config::ROWS * Config::KEYS * sizeof(float);
    static constexpr uint32_t WEIGHT_BYTES = Config::ROWS * Config::KEYS * sizeof(Element);
    static constexpr uint32_t PRODUCT_BYTES = Config::ROWS * VALUE_PITCH * sizeof(float);
    // Totals that UB cannot hold replace a step's product, until the next step has read them.
    static constexpr uint32_t PRODUCTS = IN_FLIGHT + (Config::SPILLS ? 1 : 0);
    static constexpr uint32_t PRODUCTS_START = IN_FLIGHT * (SCORE_BYTES + WEIGHT_BYTES);
    static constexpr uint32_t GM_BYTES = ON_CHIP ? 0 : PRODUCTS_START + PRODUCTS * PRODUCT_BYTES;
    static constexpr uint32_t L1_BYTES = (ON_CHIP ? IN_FLIGHT : 1) * WEIGHT_BYTES;

    GM_ADDR slots; // the core's own

    CATLASS_DEVICE GM_ADDR Scores(Step const& step) const {
        return slots + step.number % IN_FLIGHT * (SCORE_BYTES + WEIGHT_BYTES);
    }

    CATLASS_DEVICE GM_ADDR Weights(Step const& step) const { return Scores(step) + SCORE_BYTES; }

    CATLASS_DEVICE GM_ADDR Product(uint32_t number) const {
        return slots + PRODUCTS_START + number % PRODUCTS * PRODUCT_BYTES;
    }

    CATLASS_DEVICE static uint32_t WeightsInL1(Step const& step) {
        return ON_CHIP ? step.number % IN_FLIGHT * WEIGHT_BYTES : 0;
    }

    CATLASS_DEVICE uint32_t NextInUb() {
        uint32_t start = Config::Ub::SCORES + stage * (OF_UNIT / 2 * sizeof(float));
        stage = stage + 1 == Config::RESULT_STAGES ? 0 : stage + 1;
        return start;
    }

    uint32_t stage = 0;
};

} // namespace Catgen::Attention

#endif // CATGEN_ATTENTION_EXCHANGE_HPP
