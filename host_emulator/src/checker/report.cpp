#include "checker/report.h"

#include <link.h>

#include <cstdarg>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <set>

#include "host/debugger.h"

namespace catemu {

namespace {

struct Folded {
    Finding finding;
    int64_t count;
    Stack launch;
    bool isNew = true;
};

std::recursive_mutex mutex; // a crash may come while its thread reports
std::map<std::pair<std::string, std::vector<Stack>>, Folded> findings;
std::set<std::string> unchecked;
std::map<Stack, const char*> undefinedSources;
Stack launchSite;
bool anyNew, anyError, cutShort;
std::map<uintptr_t, std::string> segments; // of code, those of libraries that have since been closed included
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

int noteSegments(dl_phdr_info* module, size_t, void*) {
    std::error_code ignored;
    const auto path = std::filesystem::canonical(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", ignored);
    for (const auto* segment = module->dlpi_phdr; segment != module->dlpi_phdr + module->dlpi_phnum; ++segment) {
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && !path.empty()) {
            const uintptr_t start = module->dlpi_addr + segment->p_vaddr;
            segments[start] = format("[%s,%lu,%lu,%lu]", jsonString(path).c_str(), module->dlpi_addr, start,
                                     start + segment->p_memsz);
        }
    }
    return 0;
}

std::string firstError;

} // namespace

std::string asJson(const Finding& finding) { return asJson(Folded{finding, 1, launchSite}); }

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

std::string takeFirstError() {
    const std::lock_guard lock(mutex);
    std::string taken;
    taken.swap(firstError);
    return taken;
}

void report(Finding finding) {
    std::vector<Stack> stacks;
    for (const Site& site : finding.sites) {
        stacks.push_back(site.stack);
    }
    const std::string identity = finding.kind + (stacks.empty() ? finding.message : finding.hint);
    const std::lock_guard lock(mutex);
    Folded& folded = findings[{identity, stacks}];
    anyNew |= folded.count == 0;
    anyError |= finding.severity == Severity::Error;
    if (finding.severity == Severity::Error && firstError.empty()) {
        firstError = format("catgen: %s: %s", finding.kind, finding.message.c_str());
    }
    if (folded.count++ == 0 || finding.core < folded.finding.core) {
        if (finding.hasUndefinedData) {
            for (const auto& [stack, note] : undefinedSources) {
                finding.sites.push_back({stack, note});
            }
        }
        folded.finding = std::move(finding);
        folded.launch = launchSite;
    }
    if (folded.count == 1) {
        showFinding(folded.finding);
    }
}

void noteUndefinedSource(const Stack& stack, const char* note) {
    const std::lock_guard lock(mutex);
    undefinedSources.try_emplace(stack, note);
}

void noteProgramFails() {
    const std::lock_guard lock(mutex);
    for (auto& [identity, folded] : findings) {
        if (folded.finding.explainsFailure) {
            folded.finding.severity = Severity::Error;
            folded.finding.hint = "the program then fails, so it may use them";
            anyNew = anyError = folded.isNew = true;
        }
    }
}

void setLaunchSite(const Stack& site) { launchSite = site; }

void noteUnchecked(const std::string& what) {
    const std::lock_guard lock(mutex);
    unchecked.insert(what);
}

void noteCutShort(const std::string& what) {
    cutShort = true;
    noteUnchecked(what);
}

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

bool hasUnchecked() { return !unchecked.empty(); }
bool isCutShort() { return cutShort; }
bool hasNewFindings() { return anyNew; }
bool hasErrors() { return anyError; }

std::string reportAsJson(bool onlyNew) {
    const std::lock_guard lock(mutex);
    if (hasFindings()) {
        dl_iterate_phdr(noteSegments, nullptr);
    }
    const auto finding = [&](const auto& item) { return onlyNew && !item.second.isNew ? "" : asJson(item.second); };
    const auto counter = [](const auto& item) { return format(R"("%s":%ld)", item.first.c_str(), item.second); };
    const auto text = [](const auto& item) { return item.second; };
    const std::string json = R"({"findings":[)" + joined(findings, finding) + R"(],"segments":[)" +
                             joined(segments, text) + R"(],"counters":{)" + joined(totals, counter) + R"(},"trace":[)" +
                             joined(traces, text) + R"(],"unchecked":[)" + joined(unchecked, jsonString) +
                             R"(],"cut_short":)" + (cutShort ? "true}" : "false}");
    for (auto& [identity, folded] : findings) {
        folded.isNew = false;
    }
    anyNew = false;
    return json;
}

void forgetReport() {
    findings.clear();
    undefinedSources.clear();
    unchecked.clear();
    totals.clear();
    traces.clear();
    anyNew = anyError = cutShort = false;
}

} // namespace catemu
