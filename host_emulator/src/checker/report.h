// Findings, counters and the trace of one run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "checker/stack.h"

namespace catemu {

__attribute__((format(printf, 1, 2))) std::string format(const char* pattern, ...);
std::string jsonString(const std::string& text);

enum class Severity { Error, Warning, Hint };

struct Site {
    Stack stack;
    std::string note;
};

struct Finding {
    const char* kind;
    std::string message;
    std::vector<Site> sites;
    std::string hint = "";
    Severity severity = Severity::Error;
    int core = 0; // Of a finding's repeats, the one on the lowest core is shown, whichever thread came first.
    bool explainsFailure = false; // a warning that becomes an error if the program then fails
    bool hasUndefinedData = false;
};

void report(Finding finding);
// A line that made data undefined in a way that is hard to see. Findings on undefined data then name it.
void noteUndefinedSource(const Stack& stack, const char* note);
void noteProgramFails();
// Findings from now on belong to the launch at `site`. That is the user's line if all of the kernel is a library's.
void setLaunchSite(const Stack& site);
// Something that this run could not look at, and why.
void noteUnchecked(const std::string& what);
// The same where an error kept it from running. Such a run fails, whatever is suppressed.
void noteCutShort(const std::string& what);
void addCounters(const std::map<std::string, int64_t>& counters);
void addTrace(int core, std::string records);

std::string asJson(const Finding& finding);
// One JSON object with all of the above, or with only the findings that no earlier one had.
std::string reportAsJson(bool onlyNew = false);
void forgetReport();
bool hasFindings();
bool hasUnchecked();
bool isCutShort();
bool hasNewFindings();
bool hasErrors();
// The kind and message of the first error since the last call, even of a repeated one. Empty if there was none.
std::string takeFirstError();

} // namespace catemu
