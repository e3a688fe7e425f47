#include "regions.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "mirrors.h"

namespace cufc::sanitize {
namespace {

// Linux allows a process about 65,000 mappings.
constexpr size_t kMostFreed = 4096, kMostFreedBytes = 1ul << 36;
constexpr size_t kMostDisplaced = 16;
// Tables are indexed by the low bits of a cell's address, which must be the same in every run.
constexpr size_t kShadowAlignment = 1 << 18, kHugePage = 2 << 20;
// Small shadows share their mappings. These are by their number of cells, a power of two.
using SpareCells = std::map<size_t, std::vector<Cell *>>;
constexpr size_t kMostPooledCells = 1 << 12, kCellsInPool = 1 << 16;

// Device memory starts in the middle of a plot of addresses that holds nothing else, while plots
// last.
constexpr uintptr_t kFirstPlot = 8ul << 40, kPlotBytes = 4ul << 30, kPlots = 1 << 14;
// A window serves the addresses in its middle half.
constexpr uintptr_t kWindowBytes = 8ul << 30;

// Null outside the plots.
char *middle_of_plot(const void *address) {
  const uintptr_t number = (reinterpret_cast<uintptr_t>(address) - kFirstPlot) / kPlotBytes;
  if (number >= kPlots) return nullptr;
  return reinterpret_cast<char *>(kFirstPlot + number * kPlotBytes + kPlotBytes / 2);
}

size_t whole_pages(size_t bytes) {
  static const size_t page = sysconf(_SC_PAGESIZE);
  return (bytes + page - 1) / page * page;
}

size_t mapped_bytes(const Region &region) { return whole_pages(region.bytes + 1); }
size_t cell_count(const Region &region) { return region.bytes / kCellBytes + 2; }

char *map(size_t bytes, char *wanted = nullptr) {
  void *address = mmap(wanted, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) return nullptr;
  if (bytes >= kHugePage) madvise(address, bytes, MADV_HUGEPAGE);
  return static_cast<char *>(address);
}

Cell *map_cells(size_t count) {
  const size_t bytes = whole_pages(count * sizeof(Cell));
  char *area = map(bytes + kShadowAlignment);
  if (!area) report_on_host("no address space is left for the shadow of this memory", {});
  const size_t skipped = -reinterpret_cast<uintptr_t>(area) % kShadowAlignment;
  munmap(area, skipped), munmap(area + skipped + bytes, kShadowAlignment - skipped);
  return reinterpret_cast<Cell *>(area + skipped);
}

size_t pooled_size(size_t count) { return 2ul << (63 - __builtin_clzl(count - 1)); }

void protect(const Region &region, int protection) {
  if (mprotect(region.begin, mapped_bytes(region), protection))
    report_on_host("--sanitize needs more memory mappings than Linux allows",
                   {"help: raise vm.max_map_count, or test with fewer device allocations"});
}

const char *kind_of(const Region &region) {
  static const char *const kinds[CUFC_SLOTS] = {"shared",  "pinned", "device", "managed",
                                                "unified", "user",   "user"};
  return kinds[region.slot];
}

template <class F>
std::string listed(const std::vector<Axis> &axes, F text_of) {
  std::string text;
  for (const Axis &axis : axes) text += (text.empty() ? "(" : ", ") + text_of(axis);
  return text.empty() ? text : text + ")";
}

}  // namespace

bool is_poison(const void *value, size_t bytes) {
  const auto *first = static_cast<const unsigned char *>(value);
  return std::all_of(first, first + bytes, [](unsigned char byte) { return byte == kPoison; });
}

Cell *new_cells(size_t count) {
  if (count > kMostPooledCells) return map_cells(count);
  const size_t size = pooled_size(count);
  auto &spare = immortal<SpareCells>()[size];
  if (spare.empty())
    for (Cell *some = map_cells(kCellsInPool), *at = some + kCellsInPool; at > some;)
      spare.push_back(at -= size);
  Cell *cells = spare.back();
  spare.pop_back();
  return cells;
}

void delete_cells(Cell *cells, size_t count) {
  if (!cells) return;
  if (count > kMostPooledCells) return void(munmap(cells, count * sizeof(Cell)));
  std::fill_n(cells, count, Cell{});
  immortal<SpareCells>()[pooled_size(count)].push_back(cells);
}

Cell &Region::byte_cell(size_t at) {
  if (!byte_cells) byte_cells = new_cells(bytes + kCellBytes);
  Cell &whole = cells[at / kCellBytes];
  if (whole.write != kSplit) {
    std::fill_n(byte_cells + at - at % kCellBytes, kCellBytes, whole);
    whole = {kSplit, 0};
  }
  return byte_cells[at];
}

void Region::displace(const Cell &cell, const char *address, size_t size) {
  const Stamp stamp = order().rival(cell.read)->first | cell.read % kActor;
  auto found = std::find_if(displaced.rbegin(), displaced.rend(),
                            [&](const Displaced &each) { return each.stamp == stamp; });
  if (found == displaced.rend()) {
    if (displaced.size() == kMostDisplaced) displaced.pop_front();
    displaced.push_back({stamp, std::vector<bool>(bytes)});
    found = displaced.rbegin();
  }
  std::fill_n(found->bytes.begin() + (address - begin), size, true);
}

std::string Region::element_at(const char *address) const {
  for (const Mirror *mirror : mirrors)
    if (mirror->host.holds(address - mirror->shift, 1))
      return mirror->element_at(address - mirror->shift);
  if (naming.is_known()) return naming.element_at(address);
  return "byte " + std::to_string(address - begin) + " of " + kind_of(*this) + " memory";
}

long Naming::bytes() const {
  long total = element_bytes;
  for (const Axis &axis : axes) total *= axis.extent;
  return total;
}

std::string Naming::with_bounds() const { return name + listed(axes, bounds_text); }

std::string Naming::element_at(const char *address) const {
  long rest = (address - begin) / element_bytes;
  return name + listed(axes, [&](const Axis &axis) {
           const long extent = std::max(axis.extent, 1l);
           const long at = &axis == &axes.back() ? rest : rest % extent;
           rest /= extent;
           return std::to_string(axis.lower + at);
         });
}

std::string Region::describe() const {
  if (is_shared()) return "";
  if (is_only_for_mirrors && !mirrors.empty()) return mirrors[0]->describe();
  const std::string what = naming.is_known() ? naming.with_bounds() + ", " : "";
  return "the memory is " + what + std::to_string(bytes) + " bytes of " + kind_of(*this) + " data" +
         (is_static ? ", first used at " : " from ") + allocation.place() +
         (is_freed ? ", freed at " + release.place() : "");
}

char *Regions::take_plot(size_t bytes) {
  if (bytes >= kPlotBytes / 2 - kHugePage) return nullptr;
  if (spare_plots_.empty())
    return middle_of_plot(reinterpret_cast<char *>(kFirstPlot + plots_taken_++ * kPlotBytes));
  char *const plot = spare_plots_.back();
  spare_plots_.pop_back();
  return plot;
}

Region *Regions::allocate(int slot, size_t bytes) {
  char *address = map(whole_pages(bytes + 1), slot == CUFC_DEVICE ? take_plot(bytes) : nullptr);
  if (!address) return nullptr;
  std::memset(address, kPoison, bytes);
  Region &region = by_address_[address] = {address, bytes, nullptr, slot};
  region.cells = new_cells(cell_count(region));
  region.allocation = Trace::here();
  if (!region.host_reaches()) protect(region, PROT_NONE);
  held_ += bytes;
  return &region;
}

void Regions::drop_shadow(Region &region) {
  delete_cells(region.cells, cell_count(region));
  delete_cells(region.byte_cells, region.bytes + kCellBytes);
  region.cells = region.byte_cells = nullptr;
  region.displaced.clear();
}

void Regions::release(Region &region) {
  drop_shadow(region);
  mmap(region.begin, mapped_bytes(region), PROT_NONE,
       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
  region.is_freed = true, region.release = Trace::here();
  held_ -= region.bytes, freed_bytes_ += region.bytes;
  freed_.push_back(&region);
  for (; freed_.size() > kMostFreed || freed_bytes_ > kMostFreedBytes; freed_.pop_front()) {
    const Region &oldest = *freed_.front();
    munmap(oldest.begin, mapped_bytes(oldest));
    freed_bytes_ -= oldest.bytes;
    if (oldest.begin == middle_of_plot(oldest.begin)) spare_plots_.push_back(oldest.begin);
    by_address_.erase(oldest.begin);
  }
}

// An allocator that carves up our own memory leaves it one region.
void Regions::adopt(char *address, size_t bytes, int slot) {
  if (const Region *known = find(address); known && known->holds(address, 1)) return;
  Region &region = by_address_[address] = {address, bytes, nullptr, slot, true};
  region.cells = new_cells(cell_count(region));
  region.allocation = Trace::here();
}

void Regions::forget(char *address) {
  const auto found = by_address_.find(address);
  if (found == by_address_.end() || !found->second.is_adopted) return;
  drop_shadow(found->second);
  by_address_.erase(found);
}

Region *Regions::find(const void *given) {
  const char *address = static_cast<const char *>(given);
  const auto after = by_address_.upper_bound(address);
  if (after == by_address_.begin()) return nullptr;
  Region &region = std::prev(after)->second;
  return region.holds(address, region.is_adopted) ? &region : nullptr;
}

Region *Regions::beside(const void *address) {
  const auto found = by_address_.find(middle_of_plot(address));
  return found == by_address_.end() ? nullptr : &found->second;
}

Region &Regions::window_around(const void *given) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(given), quarter = kWindowBytes / 4;
  for (Region &window : windows_) {
    const uintptr_t begin = reinterpret_cast<uintptr_t>(window.begin);
    if (address - begin - (begin ? quarter : 0) < 2 * quarter) return window;
  }
  const uintptr_t begin = std::max(address / kHugePage * kHugePage, 2 * quarter) - 2 * quarter;
  Region &window = windows_.emplace_back(
      Region{reinterpret_cast<char *>(begin), kWindowBytes, nullptr, CUFC_PINNED, true});
  window.cells = new_cells(cell_count(window));
  return window;
}

Region *Regions::window_from(const char *begin) {
  for (Region &window : windows_)
    if (window.begin == begin) return &window;
  return nullptr;
}

void Regions::open(Region &region) {
  if (region.is_open || region.is_freed || region.is_adopted || region.host_reaches()) return;
  protect(region, PROT_READ | PROT_WRITE);
  region.is_open = true;
  open_.push_back(&region);
}

void Regions::open_all() {
  for (auto &[address, region] : by_address_) open(region);
}

void Regions::close_all() {
  for (Region *region : open_) {
    protect(*region, PROT_NONE);
    region->is_open = false;
  }
  open_.clear();
}

}  // namespace cufc::sanitize
