#include "report.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <thread>

#include "backend.h"
#include "cpu_observer.h"
#include "debugger.h"
#include "errors.h"
#include "statuses.h"

namespace cufc::sanitize {
namespace {

std::atomic<bool> reported;

std::string output_of(std::vector<const char *> command) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) return "";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  command.push_back(nullptr);
  pid_t child;
  const int failure = posix_spawnp(&child, command[0], &actions, nullptr,
                                   const_cast<char **>(command.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string text;
  char some[512];
  for (long count; (count = read(ends[0], some, sizeof some)) > 0;) text.append(some, count);
  close(ends[0]);
  if (!failure) waitpid(child, nullptr, 0);
  return text;
}

// A function and its place, on a line each, and more such pairs if calls were inlined there.
std::string lines_at(unsigned long address) {
  Dl_info unused;
  link_map *file;
  if (!dladdr1(reinterpret_cast<void *>(address), &unused, reinterpret_cast<void **>(&file),
               RTLD_DL_LINKMAP))
    return "";
  const std::string program = "/proc/" + std::to_string(getpid()) + "/exe";
  char offset[24];
  std::snprintf(offset, sizeof offset, "%lx", address - file->l_addr);
  return output_of(
      {"addr2line", "-i", "-f", "-e", *file->l_name ? file->l_name : program.c_str(), offset});
}

bool is_fortran(const std::filesystem::path &file) {
  for (const char *other : {".c", ".cc", ".cpp", ".h", ".S", ".o"})
    if (file.extension() == other) return false;
  return file.has_extension();
}

template <class F>
std::string filled(const Site &site, const Axis *axes, int rank, F text_of) {
  std::string text;
  for (const char *letter = site.text; *letter; ++letter)
    text += *letter != '#' ? std::string(1, *letter) : rank-- > 0 ? text_of(*axes++) : ":";
  return text;
}

struct Finding : std::string {};

[[noreturn]] void end_call_with(const std::string &text) {
  if (immortal<Finding>().empty()) immortal<Finding>().assign(text);
  if (cpu::observer) cpu::trap();
  stop(nullptr, text);
}

}  // namespace

std::string take_finding() {
  std::string text;
  text.swap(immortal<Finding>());
  return text;
}

std::recursive_mutex &mutex() { return immortal<std::recursive_mutex>(); }

Trace Trace::here() {
  Trace trace;
  const auto visit = [](_Unwind_Context *frame, void *given) {
    Trace &trace = *static_cast<Trace *>(given);
    int is_exact = 0;  // else it is a return address, which may belong to the next line
    const unsigned long address = _Unwind_GetIPInfo(frame, &is_exact);
    trace.addresses_[trace.count_++] = address - !is_exact;
    return trace.count_ < kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &trace);
  return trace;
}

Trace Trace::returning_to(unsigned long address) {
  Trace trace;
  trace.addresses_[trace.count_++] = address - 1;
  return trace;
}

bool Trace::operator<(const Trace &other) const {
  return std::lexicographical_compare(addresses_, addresses_ + count_, other.addresses_,
                                      other.addresses_ + other.count_);
}

std::vector<std::string> Trace::places() const {
  std::error_code ignored;
  const std::string folder = std::filesystem::current_path(ignored).string() + "/";
  std::vector<std::string> found;
  for (int frame = 0; frame < count_; ++frame) {
    if (embedder && !embedder->is_users_code(reinterpret_cast<void *>(addresses_[frame]))) continue;
    std::istringstream lines(lines_at(addresses_[frame]));
    for (std::string function, line; std::getline(std::getline(lines, function), line);) {
      if (function == "main" && !found.empty()) continue;  // gfortran's, around the program
      line = line.substr(0, line.rfind(" (discriminator"));
      const size_t colon = line.rfind(':');
      if (!is_fortran(line.substr(0, colon)) || std::atoi(line.c_str() + colon + 1) == 0) continue;
      for (const std::string &start : {folder, std::string("./")})
        if (line.rfind(start, 0) == 0) line.erase(0, start.size());
      found.push_back(line);
    }
  }
  return found;
}

std::string Trace::place() const {
  const auto all = places();
  if (all.empty() && embedder) return "(a line of Python)";
  return all.empty() ? "(no line: it needs --sanitize and addr2line)" : all[0];
}

std::string place_of(const Site &site) { return site.file + (":" + std::to_string(site.line)); }

std::string with_subscripts(const Site &site, const Axis *axes, int rank) {
  return filled(site, axes, rank, [](const Axis &axis) { return std::to_string(axis.at); });
}

std::string with_bounds(const Site &site, const Axis *axes, int rank) {
  return filled(site, axes, rank, bounds_text);
}

std::string without_subscripts(const Site &site) {
  std::string text = site.text;
  for (size_t start; (start = text.find("(#")) != text.npos;)
    text.erase(start, text.find(')', start) + 1 - start);
  return text;
}

int dimension_of(const Site &site, int number) {
  int dimension = 0;
  for (const char *letter = site.text; *letter && number >= 0; ++letter) {
    if (*letter == '(') dimension = 0;
    if (*letter == '#') ++dimension, --number;
  }
  return dimension;
}

std::string bounds_text(const Axis &axis) {
  return std::to_string(axis.lower) + ":" +
         (axis.extent == kAssumedSize ? "*" : std::to_string(axis.lower + axis.extent - 1));
}

void report(const std::string &place, const std::string &message, const Notes &notes) {
  const bool raises = embedder && (cpu::observer || stop_catcher());
  reported = !raises;
  std::string text = place + (raises ? ": " : ": error: ") + message + "\n";
  for (const std::string &note : notes) text += note.empty() ? "" : "  " + note + "\n";
  if (const std::string cause = describe_unchecked_copy(); !cause.empty())
    text += "  " + cause + "\n";
  if (raises) end_call_with(text.substr(0, text.size() - 1));
  std::fflush(stdout);
  std::fputs(text.c_str(), stderr);
  debugger::stop_here();
  // A thread that exits frees the stacks of its fibers, and may be running on one.
  if (cpu::observer) std::thread([] { std::exit(1); }).join();
  std::exit(1);
}

void report_at(const Trace &trace, const std::string &message, Notes notes) {
  const auto places = trace.places();
  for (size_t at = 1; at < places.size(); ++at) notes.push_back("called from " + places[at]);
  report(places.empty() ? trace.place() : places[0], message, notes);
}

void report_on_host(const std::string &message, Notes notes) {
  report_at(Trace::here(), message, notes);
}

bool has_reported() { return reported; }

}  // namespace cufc::sanitize
