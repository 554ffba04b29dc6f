#include "checker/report.h"

#include <cstdarg>
#include <cstdio>
#include <mutex>

namespace catemu {

namespace {

struct Folded {
    Finding finding;
    int64_t count;
    Stack launch;
};

std::recursive_mutex mutex; // a crash may come while its thread reports
std::map<std::pair<std::string, std::vector<Stack>>, Folded> findings;
Stack launchSite;
std::map<std::string, int64_t> totals;
std::multimap<int, std::string> traces;

template <class Items, class Print>
std::string joined(const Items& items, Print print) {
    std::string text;
    for (const auto& item : items) {
        const std::string part = print(item);
        text += (text.empty() || part.empty() ? "" : ",") + part;
    }
    return text;
}

std::string asJson(const Site& site) {
    const auto address = [](uintptr_t value) { return value ? std::to_string(value) : ""; };
    return format(R"({"note":%s,"stack":[%s]})", jsonString(site.note).c_str(), joined(site.stack, address).c_str());
}

std::string asJson(const Folded& folded) {
    const Finding& finding = folded.finding;
    const char* severities[] = {"error", "warning", "hint"};
    return format(
        R"({"kind":"%s","severity":"%s","message":%s,"hint":%s,"count":%ld,"core":%d,"sites":[%s],"launch":%s})",
        finding.kind, severities[static_cast<int>(finding.severity)], jsonString(finding.message).c_str(),
        jsonString(finding.hint).c_str(), folded.count, finding.core,
        joined(finding.sites, [](const Site& site) { return asJson(site); }).c_str(),
        asJson(Site{folded.launch, ""}).c_str());
}

} // namespace

std::string format(const char* pattern, ...) {
    va_list arguments, again;
    va_start(arguments, pattern);
    va_copy(again, arguments);
    std::string text(std::vsnprintf(nullptr, 0, pattern, arguments), '\0');
    std::vsnprintf(text.data(), text.size() + 1, pattern, again);
    va_end(again);
    va_end(arguments);
    return text;
}

std::string jsonString(const std::string& text) {
    std::string result = "\"";
    for (const unsigned char c : text) {
        result += c < ' ' || c == '"' || c == '\\' ? format("\\u%04x", c) : std::string(1, c);
    }
    return result + '"';
}

void report(Finding finding) {
    std::vector<Stack> stacks;
    for (const Site& site : finding.sites) {
        stacks.push_back(site.stack);
    }
    const std::string identity = finding.kind + (stacks.empty() ? finding.message : finding.hint);
    const std::lock_guard lock(mutex);
    Folded& folded = findings[{identity, stacks}];
    if (folded.count++ == 0 || finding.core < folded.finding.core) {
        folded.finding = std::move(finding);
        folded.launch = launchSite;
    }
}

void setLaunchSite(const Stack& site) { launchSite = site; }

void addCounters(const std::map<std::string, int64_t>& counters) {
    const std::lock_guard lock(mutex);
    for (const auto& [name, value] : counters) {
        totals[name] += value;
    }
}

void addTrace(int core, std::string records) {
    const std::lock_guard lock(mutex);
    traces.emplace(core, std::move(records));
}

bool hasFindings() { return !findings.empty(); }

std::string takeReport() {
    const std::lock_guard lock(mutex);
    const auto counter = [](const auto& item) { return format(R"("%s":%ld)", item.first.c_str(), item.second); };
    const std::string json = R"({"findings":[)" +
                             joined(findings, [](const auto& item) { return asJson(item.second); }) +
                             R"(],"counters":{)" + joined(totals, counter) + R"(},"trace":[)" +
                             joined(traces, [](const auto& item) { return item.second; }) + "]}";
    findings.clear();
    totals.clear();
    traces.clear();
    return json;
}

} // namespace catemu
