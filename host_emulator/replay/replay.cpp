// Replays a launch's records in time. Python gives each its cost on an idle chip; this adds the waits, and how
// far each scalar unit gets ahead, and what the cores cost each other in L2 and HBM. Times are in cycles.
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include "catemu/types.h"
#include "l2_cache.h"

namespace catemu {

// catgen/timing/replay.py declares the same fields.
struct Problem {
    int64_t count, blocks, blocksAtOnce, l2Bytes, queueDepth;
    double hbmRate, l2Rate;     // bytes a cycle, for the whole chip
    double contentionCost;      // cycles that a byte adds on its core
    double writeCost, seekCost; // in bytes read: HBM's time for a byte written, and for a jump to another line
    double crossCoreLatency;
    const TimedRecord* records;
    const uint32_t* awaited;
    const double *issue, *cost, *latency; // the scalar unit's time for it; its time in the pipe; and after that
    const double* missCost;               // what a transfer adds to that if L2 has none of it
    double *start, *end;
    double hbmBytes, missedBytes, contendedBytes, readBytes; // results
};

namespace {

constexpr int scalarUnit = 7, lanesPerCore = 8, coresPerBlock = 3; // a core's lanes are its pipes and that unit
constexpr double unknown = -1;

class Replay {
public:
    explicit Replay(Problem& problem)
        : p(problem), cache(p.l2Bytes, addressSpace()), lanes(p.blocks * coresPerBlock * lanesPerCore),
          blocks(p.blocks), following(p.count), nextCall(p.count), makesRoom(p.count, -1), issued(p.count, unknown),
          firstWait(p.count + 1), firstWaiter(p.count, -1) {
        p.hbmBytes = p.missedBytes = p.contendedBytes = p.readBytes = 0;
        for (int64_t index = 0; index < p.count; ++index) {
            firstWait[index + 1] = firstWait[index] + p.records[index].waits;
            p.end[index] = unknown;
            ++blocks[blockOf(index)].left;
        }
        for (int64_t index = p.count; index-- > 0;) {
            Lane& lane = lanes[laneOf(index)];
            following[index] = lane.head;
            lane.head = index;
        }
        orderCalls();
        findRoom(Pipe::M);
        findRoom(Pipe::MTE1);
    }

    // Only a transfer affects other cores, so only transfers are taken in the order of time.
    void run() {
        for (int64_t block = 0; block < p.blocksAtOnce; ++block) {
            open(block, 0);
        }
        while (!movable.empty() || !transfers.empty()) {
            if (movable.empty()) {
                const auto [start, index] = transfers.top();
                transfers.pop();
                complete(index, start, transfer(index, start));
            } else {
                const int32_t lane = movable.back();
                movable.pop_back();
                lane % lanesPerCore == scalarUnit ? issueCalls(lane) : tryHead(lane);
            }
        }
    }

private:
    struct Lane {
        int32_t head = -1;
        int32_t nextWaiter = -1; // for the same record
        int32_t awaits = -1;     // the scalar unit's own last access or wait
        bool isStarved = true;   // until the scalar unit issues its head
        double free = 0;
    };
    struct Block {
        int64_t left = 0;
        double end = 0;
    };

    int32_t laneOf(int64_t index) const { return p.records[index].core * lanesPerCore + p.records[index].pipe; }
    int64_t blockOf(int64_t index) const { return p.records[index].core / coresPerBlock; }

    int64_t addressSpace() const {
        int64_t end = 0;
        for (const TimedRecord* record = p.records; record != p.records + p.count; ++record) {
            end = std::max(end, record->address + record->rows * record->stride + record->rowBytes);
        }
        return end;
    }

    // Records are in the order that the emulator ran them, which is nearly always that of the program.
    void orderCalls() {
        std::vector<int32_t> order(p.count);
        std::iota(order.begin(), order.end(), 0);
        const auto isEarlier = [&](int32_t one, int32_t other) {
            return std::tie(p.records[one].core, p.records[one].step) <
                   std::tie(p.records[other].core, p.records[other].step);
        };
        if (!std::is_sorted(order.begin(), order.end(), isEarlier)) {
            std::stable_sort(order.begin(), order.end(), isEarlier);
        }
        for (auto index = order.rbegin(); index != order.rend(); ++index) {
            nextCall[*index] = std::exchange(lanes[p.records[*index].core * lanesPerCore + scalarUnit].head, *index);
        }
    }

    // For each of a pipe's records, the last one that must have left its queue before all of it fits.
    void findRoom(Pipe pipe) {
        for (size_t lane = static_cast<int>(pipe); lane < lanes.size(); lane += lanesPerCore) {
            int32_t gone = -1, oldest = lanes[lane].head;
            for (int32_t index = oldest; index >= 0; index = following[index]) {
                const int64_t end = p.records[index].entry + p.records[index].calls;
                for (; oldest != index && p.records[oldest].entry + p.queueDepth < end; oldest = following[oldest]) {
                    gone = oldest;
                }
                makesRoom[index] = gone;
            }
        }
    }

    // Whether a lane must wait for a record. It is then moved again when that has finished.
    bool waitsFor(int32_t lane, int32_t record) {
        if (record < 0 || p.end[record] != unknown) {
            return false;
        }
        lanes[lane].nextWaiter = std::exchange(firstWaiter[record], lane);
        return true;
    }

    // The scalar unit runs ahead until it waits itself, or until a pipe's queue is full.
    void issueCalls(int32_t number) {
        for (Lane& unit = lanes[number]; unit.head >= 0; unit.head = nextCall[unit.head]) {
            const int32_t index = unit.head, room = makesRoom[index];
            if (waitsFor(number, unit.awaits) || waitsFor(number, room)) {
                return;
            }
            unit.free = std::max(unit.free, unit.awaits < 0 ? 0 : p.end[unit.awaits]) + p.issue[index];
            issued[index] = unit.free = std::max(unit.free, room < 0 ? 0 : p.start[room]);
            unit.awaits = Pipe(p.records[index].pipe) == Pipe::S ? index : -1;
            if (Lane& lane = lanes[laneOf(index)]; lane.head == index && std::exchange(lane.isStarved, false)) {
                movable.push_back(laneOf(index));
            }
        }
    }

    // With more blocks than cores, a core goes on to its next block.
    void open(int64_t block, double now) {
        while (block < p.blocks && blocks[block].left == 0) {
            block += p.blocksAtOnce;
        }
        if (block < p.blocks) {
            for (int64_t core = block * coresPerBlock; core < (block + 1) * coresPerBlock; ++core) {
                lanes[core * lanesPerCore + scalarUnit].free = now;
                movable.push_back(core * lanesPerCore + scalarUnit);
            }
        }
    }

    // When `index` may start, as far as the finished record `other` is concerned.
    double after(int32_t index, int32_t other) const {
        const TimedRecord &record = p.records[index], &awaited = p.records[other];
        if (record.traits & awaited.traits & TimedRecord::streams && record.core == awaited.core &&
            record.pipe != awaited.pipe) {
            // Fixpipe drains fractals as the last Mmad ends them, and the next Mmad refills them right behind it.
            return p.end[other] - p.cost[Pipe(record.pipe) == Pipe::M ? index : other];
        }
        return p.end[other] + p.latency[other] + (record.core == awaited.core ? 0 : p.crossCoreLatency);
    }

    void tryHead(int32_t number) {
        Lane& lane = lanes[number];
        const int32_t index = lane.head;
        if (index < 0 || issued[index] == unknown) {
            lane.isStarved = true;
            return;
        }
        double start = std::max(lane.free, issued[index]);
        for (int64_t wait = firstWait[index]; wait < firstWait[index + 1]; ++wait) {
            const int32_t other = p.awaited[wait];
            if (waitsFor(number, other)) {
                return;
            }
            start = std::max(start, after(index, other));
        }
        if (p.records[index].rows) {
            transfers.emplace(start, index);
        } else {
            complete(index, start, start + p.cost[index]);
        }
    }

    // L2 and HBM each serve the transfers in the order that they start.
    double transfer(int32_t index, double start) {
        const TimedRecord& record = p.records[index];
        const bool writes = Space(record.target) == Space::GM;
        const double bytes = double(record.rows) * record.rowBytes;
        const L2Cache::Touch touch = cache.touch(record, writes, start);
        const double missed = touch.fetched, contended = bytes * touch.contended / touch.lines;
        const double written = touch.writtenBack * L2Cache::lineBytes + touch.written, hbmBytes = missed + written;
        double end =
            start + p.cost[index] + p.missCost[index] * touch.missed / touch.lines + contended * p.contentionCost;
        l2Free = std::max(l2Free, start) + bytes / p.l2Rate;
        end = std::max({end, l2Free, touch.arrival});
        if (hbmBytes) {
            hbmFree = std::max(hbmFree, start) + (missed + written * p.writeCost + touch.runs * p.seekCost) / p.hbmRate;
            end = std::max(end, hbmFree);
        }
        cache.finishRead(end);
        p.hbmBytes += hbmBytes;
        p.missedBytes += bytes * touch.missed / touch.lines;
        p.contendedBytes += contended;
        p.readBytes += writes ? 0 : bytes;
        return end;
    }

    void complete(int32_t index, double start, double end) {
        p.start[index] = start;
        p.end[index] = end;
        Lane& lane = lanes[laneOf(index)];
        lane.free = end;
        lane.head = following[index];
        movable.push_back(laneOf(index));
        for (int32_t waiter = firstWaiter[index]; waiter >= 0; waiter = lanes[waiter].nextWaiter) {
            movable.push_back(waiter);
        }
        Block& block = blocks[blockOf(index)];
        block.end = std::max(block.end, end + p.latency[index]);
        if (--block.left == 0) {
            open(blockOf(index) + p.blocksAtOnce, block.end);
        }
    }

    using Transfer = std::pair<double, int32_t>;

    Problem& p;
    L2Cache cache;
    std::vector<Lane> lanes;
    std::vector<Block> blocks;
    std::vector<int32_t> following; // in the same pipe
    std::vector<int32_t> nextCall;  // of the same core
    std::vector<int32_t> makesRoom;
    std::vector<double> issued;
    std::vector<int64_t> firstWait;
    std::vector<int32_t> firstWaiter, movable;
    std::priority_queue<Transfer, std::vector<Transfer>, std::greater<>> transfers;
    double l2Free = 0, hbmFree = 0;
};

} // namespace

extern "C" void catemu_replay(Problem* problem) { Replay(*problem).run(); }

} // namespace catemu
