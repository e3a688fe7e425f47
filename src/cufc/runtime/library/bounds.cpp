// What a launcher makes of each array argument. A launch has dozens, so the usual case is short.
#include <algorithm>
#include <cstdlib>

#include "errors.h"
#include "foreign_launches.h"
#include "gfortran.h"

namespace cufc {
namespace {

constexpr long kMostPlainExtent = 1 << 30, kMostPlainLower = kMostPlainExtent / 2 - 1;
constexpr long kMostPlainReach = 2 * kMostPlainExtent - 2;

bool has_plain_bounds(const cufc_dimension &given) {
  const unsigned long from_least = static_cast<unsigned long>(given.lower) + kMostPlainLower;
  return from_least <= 2 * kMostPlainLower && given.extent <= kMostPlainExtent;
}

// False unless the array has elements, with no gaps between them. It takes no division.
template <class F>
bool fill_if_contiguous(Bounds &bounds, int rank, long element_bytes, F dimension_along) {
  long count = 1;
  for (int axis = 0; axis < rank; ++axis) {
    const cufc_dimension given = dimension_along(axis);
    if (given.stride != count * element_bytes || given.extent <= 0 || !has_plain_bounds(given))
      return false;
    bounds.lower[axis] = given.lower, bounds.extent[axis] = given.extent;
    bounds.stride[axis] = count, count *= given.extent;
  }
  bounds.is_plain = count - 1 <= kMostPlainReach;
  return element_bytes;
}

template <class F>
[[gnu::noinline]] void fill_in_general(Bounds &bounds, int rank, long element_bytes,
                                       F dimension_along) {
  bounds.is_plain = true;
  long reach = 0;
  for (int axis = 0; axis < rank; ++axis) {
    const cufc_dimension given = bounds.base ? dimension_along(axis) : cufc_dimension{1, 0, 0};
    const bool is_unit = given.stride == element_bytes;  // that spares a division
    if (element_bytes && !is_unit && given.stride % element_bytes)
      stop(has_configuration() ? next_configuration().where : nullptr,
           "a kernel cannot take an array whose stride is not a whole number of elements");
    bounds.lower[axis] = given.lower, bounds.extent[axis] = given.extent;
    const bool is_moot = given.stride == 0 || (axis == 0 && given.extent == 1) || !element_bytes;
    bounds.stride[axis] = is_moot || is_unit ? 1 : given.stride / element_bytes;
    reach += (given.extent - 1) * std::abs(bounds.stride[axis]);
    bounds.is_plain &= has_plain_bounds(given);
  }
  bounds.is_plain &= bounds.stride[0] == 1 && reach <= kMostPlainReach;
}

template <class F>
void fill_bounds(Bounds &bounds, int rank, long element_bytes, F dimension_along) {
  if (!bounds.base || !fill_if_contiguous(bounds, rank, element_bytes, dimension_along))
    fill_in_general(bounds, rank, element_bytes, dimension_along);
}

}  // namespace

Bounds::Bounds(const void *descriptor, int rank, long element_bytes, bool is_pointer) {
  const Native *native = static_cast<const Native *>(descriptor);
  base = native ? native->base : nullptr;
  const long span = base && is_pointer && native->span ? native->span : element_bytes;
  fill_bounds(*this, rank, element_bytes, [=](int axis) { return native->along(axis, span); });
}

Bounds::Bounds(const cufc_descriptor &captured, int rank, long element_bytes)
    : base(captured.base) {
  fill_bounds(*this, rank, element_bytes, [&](int axis) { return captured.dimensions[axis]; });
}

Extent::Extent(const cufc_descriptor &captured)
    : first(static_cast<char *>(captured.base)), end(first) {
  if (!first) return;
  end += captured.element_bytes;
  for (int axis = 0; axis < captured.rank; ++axis) {
    const cufc_dimension &dimension = captured.dimensions[axis];
    (dimension.stride < 0 ? first : end) += std::max(dimension.extent - 1, 0l) * dimension.stride;
  }
  // Beyond the part that the device has, it would meet other data by chance.
  if (captured.allocator != Part::kIsGiven) return;
  const Part part(captured);
  const char *const start =
      static_cast<char *>(captured.base) + part.first * captured.element_bytes;
  first = std::max(first, start), end = std::min(end, start + part.count * captured.element_bytes);
}

}  // namespace cufc
