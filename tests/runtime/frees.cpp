// A data clause waits for the device with the present table locked. So the threads that do the
// device's work, its workers or a driver's callback thread, must get through free without it.
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "cpu_faults.h"
#include "present_table.h"

using namespace cufc;

extern "C" void *acc_create(void *data, size_t bytes);

namespace {

constexpr size_t kBytes = 1 << 20;  // too many pages to rule out a mapping by their hashes

char *allocated(bool is_mapped) {
  char *const volatile data = static_cast<char *>(std::malloc(kBytes));
  if (is_mapped) acc_create(data + kBytes - 8, 8);
  return data;
}

void require_mappings(present::Table &table, size_t count) {
  const std::lock_guard lock(table);
  if (table.all().size() != count) std::exit(1);
}

}  // namespace

int main() {
  char *const mapped = allocated(true), *const unmapped = allocated(false);
  // As if code that cufc did not link had freed mapped data, and a kernel then got its place.
  char *const of_kernel = allocated(true);
  present::Table &table = present::current_table();
  {
    const std::lock_guard lock(table);
    std::thread([&] { std::free(unmapped); }).join();
    std::thread([&] { cpu::run_contained(Kernel{}, [&] { std::free(of_kernel); }); }).join();
  }
  require_mappings(table, 2);
  std::free(mapped);
  require_mappings(table, 1);
  std::puts("PASS");
}
