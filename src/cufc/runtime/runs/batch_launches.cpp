#include "batch_launches.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "held_launches.h"

namespace cufc::runs {
namespace {

constexpr long kThreadsSideBySide = 128, kMostBlocksInBatch = 2048;
constexpr size_t kMostNamedBatches = 1024;
constexpr int kMostTaskArguments = 32;  // transforms/fusion/batches.py has this too

size_t in_whole_words(int bytes) { return (bytes + 7) / 8 * 8; }

// The same code, under a name that tells a fault's message and the profiler which loops it runs.
struct NamedBatch {
  Kernel kernel;
  std::string name, parts;
};

void name_batch(NamedBatch &named, const std::vector<const char *> &lines) {
  named.name = "batch of the loops at ";
  std::string_view file;
  for (const char *where : lines) {
    if (("\n" + named.parts + "\n").find("\n" + std::string(where) + "\n") == std::string::npos) {
      const std::string_view own(where, std::string_view(where).rfind(':') + 1);
      named.name += file.empty() ? "" : ", ";
      named.name += where + (own == file ? own.size() : 0);
      file = own;
    }
    named.parts += (named.parts.empty() ? "" : "\n") + std::string(where);
  }
  named.kernel.origin.name = named.name.c_str(), named.kernel.origin.parts = named.parts.c_str();
}

struct NamedBatches {
  std::mutex mutex;
  std::map<const Batches *, std::map<std::vector<const char *>, NamedBatch>> all;
};

Kernel &kernel_for(const Batches &batches, const std::vector<const char *> &lines,
                   const Kernel &first) {
  NamedBatches &known = immortal<NamedBatches>();
  std::lock_guard lock(known.mutex);
  auto &of_file = known.all[&batches];
  if (const auto found = of_file.find(lines); found != of_file.end()) return found->second.kernel;
  if (of_file.size() == kMostNamedBatches) return *batches.kernel;
  NamedBatch &named = of_file.emplace(lines, NamedBatch{*batches.kernel, {}, {}}).first->second;
  named.kernel.origin.model = first.origin.model;
  name_batch(named, lines);
  return named.kernel;
}

// In the order of the program.
const std::vector<const char *> &lines_of(const Placed *launches, size_t count) {
  thread_local std::vector<const char *> lines;
  const char *by_position[kMostTasks];
  unsigned long taken = 0;
  for (const Placed *each = launches; each < launches + count; ++each)
    by_position[each->position] = each->launch->shape.where, taken |= 1ul << each->position;
  lines.clear();
  for (; taken; taken &= taken - 1) lines.push_back(by_position[__builtin_ctzl(taken)]);
  return lines;
}

void fill_slot(char *slot, const KernelLaunch &launch) {
  new (slot) Task{launch.kernel->in_batch->number, 0, false, launch.general};
  char *next = slot + sizeof(Task);
  const int *const sizes = launch.kernel->argument_bytes;
  for (int at = 0; sizes[at] >= 0; next += in_whole_words(sizes[at++]))
    if (launch.arguments[at]) copy_argument(next, launch.arguments[at], sizes[at]);
}

// The first task of each chain has the slot of its row. Gives the number of rows.
int fill_table(char *table, int slot_bytes, const Placed *launches, size_t count, bool in_chains) {
  struct {
    Task *task;
    int level;
  } last[kMostTasks] = {};
  int rows = 0, free_slots = count;
  for (const Placed *each = launches; each < launches + count; ++each) {
    auto &before = last[in_chains ? each->chain : each->position];
    const int place = before.task ? --free_slots : rows++;
    char *const slot = table + place * slot_bytes;
    fill_slot(slot, *each->launch);
    if (before.task)
      before.task->next = place, before.task->ends_level = before.level < each->level;
    before = {reinterpret_cast<Task *>(slot), each->level};
  }
  return rows;
}

}  // namespace

KernelLaunch batch_of(const Placed *launches, size_t count, bool in_chains) {
  const KernelLaunch &some = *launches[0].launch;
  const Batches &batches = *some.kernel->in_batch->batches;
  thread_local std::vector<long> table;
  thread_local void *argument;
  const size_t bytes = batches.slots * batches.slot_bytes;
  if (table.size() < bytes / sizeof(long)) table.resize(bytes / sizeof(long));
  argument = std::memset(table.data(), 0, bytes);
  const long rows =
      fill_table(static_cast<char *>(argument), batches.slot_bytes, launches, count, in_chains);
  const std::vector<const char *> &lines = lines_of(launches, count);
  Configuration shape{{1, rows, 1}, {1, 1, 1}, 0, some.shape.stream, lines[0]};
  long longest = 0;
  for (const Placed *each = launches; each < launches + count; ++each) {
    longest = std::max(longest, each->launch->shape.iterations);
    shape.iterations += each->launch->shape.iterations;
  }
  if (on_gpu()) {
    const long most_threads = in_chains ? kMostThreadsInChain : kThreadsSideBySide;
    shape.block[0] = std::min((longest + 31) / 32 * 32, most_threads);
    if (!in_chains)
      shape.grid[0] = std::min((longest - 1) / most_threads + 1, kMostBlocksInBatch / rows);
  }
  return {&kernel_for(batches, lines, *some.kernel), false, shape, &argument};
}

}  // namespace cufc::runs

namespace cufc {

void run_own_tasks(const Batches &batches, void **arguments, const Thread &block) {
  const Thread alone{{}, {}, {1, 1, 1}, {1, 1, 1}};
  int place = block.blockIdx.y;
  do {
    char *next = static_cast<char *>(arguments[0]) + place * batches.slot_bytes;
    const Task &task = *reinterpret_cast<Task *>(next);
    const Kernel &member = *batches.members[task.member];
    void *own[runs::kMostTaskArguments];
    next += sizeof task;
    for (int at = 0; member.argument_bytes[at] >= 0; ++at)
      own[at] = next, next += runs::in_whole_words(member.argument_bytes[at]);
    member.variants[task.general].run_blocks(own, alone, 1);
    place = task.next;
  } while (place);
}

}  // namespace cufc
