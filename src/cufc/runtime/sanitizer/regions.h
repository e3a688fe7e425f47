// The memory that the device reaches, and its shadow.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "order.h"

namespace cufc::sanitize {

// A cell with this as its write has given way to one for each of its bytes.
constexpr Stamp kSplit = ~0ul;

// A contiguous array as the host's source declares it.
struct Naming {
  std::string name;
  const char *begin = nullptr;
  long element_bytes = 0;
  std::vector<Axis> axes;

  bool is_known() const { return element_bytes > 0; }
  long bytes() const;
  std::string element_at(const char *address) const;
  std::string with_bounds() const;
};

struct Mirror;

// One allocation, or one shared variable.
struct Region {
  char *begin;
  size_t bytes;
  Cell *cells;
  int slot = CUFC_HOST;     // which stands for shared memory here
  bool is_adopted = false;  // so not ours to poison or protect
  bool is_static = false, is_open = false, is_freed = false;
  Cell *byte_cells = nullptr;
  Trace allocation{}, release{};
  Naming naming{};
  std::vector<Mirror *> mirrors{};   // whose copies lie in it
  bool is_only_for_mirrors = false;  // so its other bytes are of no use

  // A cell holds one reader. These are readers in other streams that it held before.
  struct Displaced {
    Stamp stamp;
    std::vector<bool> bytes;
  };
  std::deque<Displaced> displaced{};

  bool holds(const char *address, size_t size) const {
    return address >= begin && size <= bytes && size_t(address - begin) <= bytes - size;
  }
  bool is_shared() const { return slot == CUFC_HOST; }
  bool host_reaches() const { return slot != CUFC_DEVICE && !is_shared(); }

  // Calls `visit(cell, address, size)` for each cell of a range, splitting those that it cuts.
  template <class F>
  void each_cell(const char *address, size_t size, F visit) {
    for (size_t at = address - begin, end = at + size; at < end;) {
      Cell &cell = cells[at / kCellBytes];
      if (at % kCellBytes == 0 && end - at >= kCellBytes && cell.write != kSplit) {
        visit(cell, begin + at, kCellBytes);
        at += kCellBytes;
      } else {
        visit(byte_cell(at), begin + at, 1);
        ++at;
      }
    }
  }
  Cell &byte_cell(size_t at);
  Cell &cell_at(const char *address) {
    Cell &whole = cells[(address - begin) / kCellBytes];
    return whole.write == kSplit ? byte_cells[address - begin] : whole;
  }

  // `cell.read` is a rival's, and is about to be replaced.
  void displace(const Cell &cell, const char *address, size_t size);
  // The stamp of a displaced reader of this byte for which `counts` holds, or 0.
  template <class F>
  Stamp displaced_reader(const char *address, F counts) const {
    for (const Displaced &each : displaced)
      if (each.bytes[address - begin] && counts(each.stamp)) return each.stamp;
    return 0;
  }

  // Such as "a_d(3, 4)", or "byte 8 of device memory".
  std::string element_at(const char *address) const;
  // Its name, bounds and history.
  std::string describe() const;
};

bool is_poison(const void *value, size_t bytes);
Cell *new_cells(size_t count);
void delete_cells(Cell *cells, size_t count);

class Regions {
 public:
  Region *allocate(int slot, size_t bytes);
  // Its addresses stay out of use for a long time, so that stale ones are recognised.
  void release(Region &region);
  void adopt(char *address, size_t bytes, int slot);
  void forget(char *address);
  size_t bytes_held() const { return held_; }

  // The address just past a region belongs to it, as that of an empty section may.
  Region *find(const void *address);
  // A kernel gets the address that the start of an array would have, also if the device has only a
  // section. This finds the region of that section.
  Region *beside(const void *address);
  // For a region that runs in the host's own memory: what lies around the address, whatever it is.
  Region &window_around(const void *address);
  Region *window_from(const char *begin);

  // Device memory is protected from the host, except while an operation has it open.
  void open(Region &region);
  void open_all();
  void close_all();

 private:
  void drop_shadow(Region &region);
  char *take_plot(size_t bytes);

  std::map<const char *, Region> by_address_;
  std::deque<Region *> freed_;
  std::vector<Region *> open_;
  std::deque<Region> windows_;
  std::vector<char *> spare_plots_;
  size_t plots_taken_ = 0;
  size_t held_ = 0, freed_bytes_ = 0;
};

inline Regions &regions() { return immortal<Regions>(); }

}  // namespace cufc::sanitize
