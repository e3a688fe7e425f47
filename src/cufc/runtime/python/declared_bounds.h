// Checks arrays against the bounds of their dummies, by the rule of api/extents.py.
#pragma once

#include <algorithm>

#include "producers.h"

namespace cufc::python {

// What bounds may ask of an argument. An absent array has a negative rank.
struct Taken {
  long integer;
  Shape shape;
};

// Runs what api/launchers.py compiles. Each check is the position of an array, an axis, whether
// that is the last, and its extent in prefix notation. A negative position ends them.
class DeclaredBounds {
 public:
  DeclaredBounds(const long *code, const Taken *taken) : code_(code), taken_(taken) {}

  bool surely_hold() {
    for (long at; (at = *code_++) >= 0;) {
      const long axis = *code_++, is_last = *code_++, needs = evaluate();
      const Shape &shape = taken_[at].shape;
      if (shape.rank < 0) continue;
      const long has = shape.extents[axis];
      if (has < needs || (has > needs && needs > 0 && !is_last)) return false;
    }
    return !is_in_doubt_;
  }

 private:
  enum Operation {
    kNumber,
    kArgument,
    kSize,
    kExtent,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kModulo,
    kPower,
    kMax,
    kMin
  };

  long evaluate() {
    const auto operation = Operation(*code_++);
    if (operation == kNumber) return *code_++;
    if (operation == kArgument) return taken_[*code_++].integer;
    if (operation == kSize || operation == kExtent)
      return measure(operation, taken_[*code_++].shape);
    const long left = evaluate();
    return combine(operation, left, evaluate());
  }

  long measure(Operation operation, const Shape &shape) {
    if (operation == kExtent) {
      const long axis = evaluate();
      return 1 <= axis && axis <= shape.rank ? shape.extents[axis - 1] : doubt();
    }
    long size = 1;
    for (long axis = 0; axis < shape.rank; ++axis)
      size = combine(kMultiply, size, shape.extents[axis]);
    return shape.rank < 0 ? doubt() : size;
  }

  long combine(Operation operation, long a, long b) {
    long result = 1;
    switch (operation) {
      case kAdd:
        return __builtin_add_overflow(a, b, &result) ? doubt() : result;
      case kSubtract:
        return __builtin_sub_overflow(a, b, &result) ? doubt() : result;
      case kMultiply:
        return __builtin_mul_overflow(a, b, &result) ? doubt() : result;
      case kDivide:
        return b > 0 ? a / b : doubt();
      case kModulo:
        return b > 0 ? a % b : doubt();
      case kPower:
        if (b < 0 || b > 64) return doubt();
        while (b--) result = combine(kMultiply, result, a);
        return result;
      default:
        return operation == kMax ? std::max(a, b) : std::min(a, b);
    }
  }

  long doubt() { return is_in_doubt_ = true, 0; }

  const long *code_;
  const Taken *const taken_;
  bool is_in_doubt_ = false;
};

}  // namespace cufc::python
