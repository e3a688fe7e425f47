// What run-time messages and the sanitizer's findings say in each model. In the runtime, only
// reports/advice.h also knows a directive's words.
#pragma once

#include <atomic>
#include <string>

#include "origin.h"

namespace cufc {

// Each {} stands for the name of a variable.
struct Wording {
  const char *construct, *gang;
  // The rest is help. For data:
  const char *map_first, *name_section, *widen_section, *attach, *attach_any, *compile_module;
  const char *update_host, *update_device, *copy_out, *copy_in, *keep_hosts, *keep_devices, *wait;
  // For loops:
  const char *reduce, *reduce_or_atomic, *privatize, *in_order, *carried, *once_per_gang;
  const char *order_threads = nullptr;  // if a program can tell the threads of a team apart
};

inline constexpr Wording kOpenAccWording{
    "compute construct",
    "gang",
    "name it in an enclosing data construct, or in enter data",
    "name a section with both bounds in a data clause",
    "widen the section in the data clause",
    "name '{}' in a data clause too, after the object that holds it",
    "if it uses a pointer or allocatable component, that must be attached. Name it after its "
    "parent, as in copyin(grid, grid%u). --sanitize tells which one is missing",
    "compile the module of that type with -acc, or name the components",
    "copy it first, with !$acc update self({})",
    "copy it first, with !$acc update device({})",
    "end the copy with copyout({}) or copy({})",
    "set it on the device, or make the copy with copyin({}) or copy({})",
    "copy only what has changed, or put !$acc update device({}) after the write",
    "copy only what has changed, or put !$acc update self({}) after the write",
    "wait first, with !$acc wait or a wait clause",
    "name '{}' in a reduction clause",
    "name '{}' in a reduction clause, or make the update atomic",
    "if each iteration needs its own, add private({}); or else mark the loop seq",
    "mark the loop seq, so that its iterations run in order",
    "set it in each iteration, name it in a reduction clause, or mark the loop seq",
    "put the statement in a gang loop, or in a serial construct",
};

inline constexpr Wording kOpenMpWording{
    "target region",
    "team",
    "map it in an enclosing target data construct, or in target enter data",
    "name a section with both bounds in a map clause",
    "widen the section in the map clause",
    "name '{}' in a map clause too, with the object that holds it or after that",
    "a pointer component, or an allocatable one that is younger than its object's copy, needs a "
    "map of its own, as in map(to: grid, grid%u). --sanitize tells which one is missing",
    "compile the module of that type with -mp=gpu, or name the components",
    "copy it first, with !$omp target update from({})",
    "copy it first, with !$omp target update to({})",
    "end the copy with map(from: {}) or map(tofrom: {})",
    "set it on the device, or make the copy with map(to: {}) or map(tofrom: {})",
    "copy only what has changed, or put !$omp target update to({}) after the write",
    "copy only what has changed, or put !$omp target update from({}) after the write",
    "wait first, with !$omp taskwait or a depend clause",
    "name '{}' in a reduction clause",
    "name '{}' in a reduction clause, or make the update atomic",
    "if each iteration needs its own, add private({}); or else remove the loop's directive",
    "remove the loop's directive, so that its iterations run in order",
    "set it in each iteration, name it in a reduction clause, or remove the loop's directive",
    "put the statement in a distribute loop, or in a target region without teams",
    "if each thread needs its own, add private({}); or else put a barrier between the two, or "
    "both in critical constructs",
};

// Under unified_shared_memory, data directives do nothing.
inline constexpr Wording kSharedMemoryWording = [] {
  Wording words = kOpenMpWording;
  words.map_first =
      "this region may also reach it through a pointer component, so it must be managed. Make its "
      "actual argument or its target allocatable, or drop -gpu=managed";
  return words;
}();

// Its own copies end with the loop, so most advice on data concerns another model's directives.
inline constexpr Wording kConcurrentWording{
    "DO CONCURRENT loop",
    "iteration",
    "make it allocatable, or give all of it a copy with a data directive",
    "declare its last upper bound",
    "give all of the array a copy on the device",
    "make '{}' allocatable, or give it a copy with a data directive",
    "if it uses a pointer component, make that allocatable, or give its target a copy with a data "
    "directive. --sanitize tells which one is missing",
    "compile the module of that type with -stdpar",
    "copy '{}' to the host first, with an update directive",
    "copy '{}' to the device first, with an update directive",
    "copy '{}' back before its copy ends",
    "set '{}' before the loop reads it",
    "copy only what has changed, or update '{}' on the device after the write",
    "copy only what has changed, or update '{}' on the host after the write",
    "wait for that work first",
    "name '{}' in reduce(...)",
    "name '{}' in reduce(...), or use a DO loop",
    "if each iteration needs its own, add local({}); or else use a DO loop",
    "use a DO loop, whose iterations run in order",
    "set it in each iteration, name it in reduce(...), or use a DO loop",
    "use a DO loop",
};

// As in semantics/directives/nodes.py.
inline constexpr const Wording *kWordings[] = {&kOpenAccWording, &kOpenMpWording,
                                               &kConcurrentWording, &kSharedMemoryWording,
                                               &kSharedMemoryWording};
constexpr long kManagedMemoryModel = 4;

// That of the latest directive.
inline std::atomic<const Wording *> wording_in_use{&kOpenAccWording};
inline const Wording &wording() { return *wording_in_use.load(std::memory_order_relaxed); }

inline profile::Model model_in_use() {
  return &wording() == &kOpenAccWording  ? profile::Model::openacc
         : &wording() == &kOpenMpWording ? profile::Model::openmp
                                         : profile::Model::concurrent;
}

inline std::string help(std::string advice, const std::string &name = "") {
  for (size_t at = 0; (at = advice.find("{}", at)) != advice.npos; at += name.size())
    advice.replace(at, 2, name);
  return "help: " + advice;
}

}  // namespace cufc
