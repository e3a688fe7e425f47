// A task is one checked operation. Its typed form and its X form share it.
#pragma once

#include "handles.h"

namespace cufc::cusolver {

// The position is the one that cuSOLVER reports: mostly that in the typed form, after the handle.
struct Rule {
  int position;
  bool holds;
};

// How a routine tells of a wrong argument. Most follow LAPACK, and give an error status too.
enum class Report { as_usual, without_status, without_info, with_zero_info, with_positive_info };

struct Task {
  int wrong_argument = 0;
  Report report = Report::as_usual;
  std::function<int(long member)> work;  // gives `info`

  Task(std::initializer_list<Rule> rules, std::function<int(long)> work) : work(std::move(work)) {
    for (const Rule &rule : rules)
      if (!rule.holds && !wrong_argument) wrong_argument = rule.position;
  }
};

// The twin has scratch memory of its own. It asks for a little so that the sanitizer sees a
// workspace that is shared between streams, freed too soon, or smaller than the call says.
constexpr int kWorkspaceElements = 16;
constexpr size_t kWorkspaceBytes = 256;

struct Workspace {
  void *address = nullptr;
  long bytes = 0;

  Workspace() = default;
  Workspace(void *address, size_t bytes) : address(address), bytes(bytes) {}
  Workspace(Data data, int count) : address(data.address), bytes(count * data.type.bytes()) {}
};

// Where a query leaves its answers: the last `int *` of a typed form, or two `size_t *`.
struct Answers {
  int *elements = nullptr;
  size_t *on_device = nullptr, *on_host = nullptr;

  template <class Other>
  void note(Other) {}
  void note(int *address) { elements = address; }
  void note(size_t *address) { (on_device ? on_host : on_device) = address; }
};

// Like cuSOLVER's, a query checks none of the problem's arguments.
template <class... Arguments>
void give_sizes(Handle handle, Arguments... arguments) {
  Answers answers;
  at(handle), (answers.note(arguments), ...);
  if (answers.on_device)
    at(answers.on_host) = 0, *answers.on_device = kWorkspaceBytes;
  else
    at(answers.elements) = kWorkspaceElements;
}

// Checks the task, and gives its work for each member of a batch. `info` has an element for each.
inline std::function<void()> prepare(Handle handle, const Task &task, Workspace workspace,
                                     int *info, long members) {
  const Stream stream = at(handle).stream;
  require_valid(info && members >= 0);
  if (const int position = task.wrong_argument) {
    require_valid(task.report != Report::without_info);
    const int sign = task.report == Report::with_positive_info ? 1 : -1;
    const int value = task.report == Report::with_zero_info ? 0 : sign * position;
    const auto tell = [=] { libraries::writes("devInfo", info, 1), *info = value; };
    if (task.report == Report::without_status) return tell;
    libraries::run(stream, tell), require_valid(false);
  }
  return [=, work = task.work] {
    libraries::writes("devInfo", info, members);
    libraries::writes("workspace", static_cast<char *>(workspace.address), workspace.bytes);
    for (long member = 0; member < members; ++member) info[member] = work(member);
  };
}

inline Task reporting(Report report, Task task) {
  task.report = report;
  return task;
}

inline void submit(Handle handle, const Task &task, Workspace workspace, int *info,
                   long members = 1) {
  libraries::run(at(handle).stream, prepare(handle, task, workspace, info, members));
}

}  // namespace cufc::cusolver
