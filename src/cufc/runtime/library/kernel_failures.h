// What went wrong in kernels. A failure that the program never learnt of fails it when it ends.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <string>
#include <vector>

#include "launch.h"

namespace cufc {

struct Launched {
  std::string where;  // empty if that is not known
  std::string title;  // such as "kernel 'step'" or "the kernel loop in solve"
  bool recurses = false;

  bool operator==(const Launched &other) const {
    return where == other.where && title == other.title;
  }
};
using Suspects = std::vector<Launched>;
std::string title_of(const profile::Origin &origin);

// Before each launch.
void check_kernels_at_exit();

// A kernel of this library fills the report in before it stops.
void watch(const StopReport &report, const Library *library = nullptr);

// What the CPU device saw. Only the first counts, and it comes before the fault's code.
struct Scene {
  Launched launched;
  std::string cause;  // if it is not that of the code
  std::string place;  // such as "at heat.cuf:12, in block (3, 1, 1)"
  std::string help;
};
void note_scene(const Scene &scene);

// A fault in a kernel spoils the device for the rest of a program.
bool is_fault(cudaError_t code);
// Directives set this once the device has an address that it must not follow.
inline std::atomic<const char *> advice_for_bad_address{""};

struct Fault {
  std::string where;  // of the launch, or empty
  std::string text, help;
  bool is_stop;

  std::string message() const { return (where.empty() ? "" : where + ": ") + text + help; }
};
// Gives the kernel and the cause, which stay those of the first fault.
Fault note_fault(cudaError_t code);
// Python has raised it, and the device is sound again.
void forget_fault();

// A status is easily ignored, so it excuses nothing. cudaGetLastError excuses all but ERROR STOP.
enum class Told { by_status, by_last_error, by_message };
void note_program_was_told(Told how);
bool program_knows_of_fault();
void print_fault_once();
void print_stop_once();  // the same, if the fault is a STOP

// A launch of this thread did not start. `take` gives the first such message, and forgets it.
void note_skipped_launch(const char *where, const std::string &cause);
std::string take_skipped_launch();
// A statement could not run after a fault, and has said so.
void note_skipped_statement();

}  // namespace cufc
