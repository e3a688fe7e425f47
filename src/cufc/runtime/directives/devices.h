// Which device a host thread's directives go to.
//
// The CPU device stands in for a GPU, so it has that type. The number of the current GPU is CUDA's,
// which libraries and CUDA Fortran share. A thread that has made no choice follows the main one.
#pragma once

#include <atomic>
#include <string>

namespace cufc::devices {

// The compiler and cufc_openacc_control.f90 repeat these. They are nvfortran's.
enum Type { kNone = 0, kDefault = 1, kHost = 2, kNotHost = 3, kNvidia = 4, kCurrent = 10 };
enum Action { kSelect, kStart, kShutDown };

bool ask_if_main_thread();
inline bool is_main_thread() {
  thread_local const bool is_main = ask_if_main_thread();
  return is_main;
}

// The thread's own choice, and where its work goes now. They differ during a visit.
Type chosen_type();
Type current_type();
// Each lookup asks for the host, and few programs ever choose it. These bits say why it may be.
enum HostDoubt { kIsEnvironmentUnread = 1, kWasHostChosen = 2 };
extern std::atomic<int> host_doubts;
// The host's memory is the program's own, so every mapping is the identity there.
inline bool is_host_current() {
  return host_doubts.load(std::memory_order_relaxed) && current_type() == kHost;
}

// Call it before a directive or a routine first uses the backend.
void prepare();

int count(int type);
int current_number(int type);
// Among the devices of the current type.
int number_or_current(const long *number);

// The devices that a directive can name by number. The host has the number after the last.
int offload_count();
int number_of_work();
// Before the first use of a GPU. It counts if there is one of this number.
void prefer_gpu(int number);

struct Place {
  Type visited;
  int gpu;  // negative if it has not changed
  bool works_on_host;
};
// Sends this thread's work to the device of that number, and gives where it went before.
Place visit(int number);
void go_back(const Place &place);

class Visit {
 public:
  explicit Visit(int number) : before_(visit(number)) {}
  Visit(const Visit &) = delete;
  ~Visit() { go_back(before_); }

 private:
  const Place before_;
};

// Without a number, a device stays the current one of its type, and all of them are shut down.
void control(Action action, int type, const long *number);

struct Properties {
  size_t memory = 0, free_memory = 0;
  bool shares_memory = false;
  std::string name, vendor, driver;
};
// Empty if there is no such device.
Properties properties_of(int type, long number);

}  // namespace cufc::devices
