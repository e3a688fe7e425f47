// The line of Python that is calling, as api/callers.py words it.
#pragma once

#include <map>

#include "references.h"

namespace cufc::python {

class Callers {
 public:
  // `text_for` gives the address of a frame's text, or 0 if the frame is cufc's own.
  Callers(void *frame_type, void *text_for)
      : offset_(frame_type, "f_lasti"), outer_(frame_type, "f_back"), text_for_(shared(text_for)) {}

  // Null if no Python is running.
  const char *line() {
    void *const frame = PyEval_GetFrame();
    return frame ? line_of(frame) : nullptr;
  }

 private:
  static constexpr size_t kMostRemembered = 4096;

  struct Known {
    Reference code;  // so that its address is not reused
    const char *text;
  };

  const char *line_of(void *frame) {
    Reference code(PyFrame_GetCode(frame));
    const std::pair<void *, long> key(code, integer_in(offset_.of(frame)));
    const auto found = known_.find(key);
    const char *const text =
        found == known_.end() ? learn(frame, key, std::move(code)) : found->second.text;
    return text ? text : line_of(outer_.of(frame));
  }

  const char *learn(void *frame, std::pair<void *, long> key, Reference code) {
    decltype(known_) forgotten;  // releasing code may run Python, so the map must be whole by then
    const auto text = reinterpret_cast<const char *>(integer_in(call(text_for_, frame)));
    if (known_.size() >= kMostRemembered) forgotten.swap(known_);
    known_.emplace(key, Known{std::move(code), text});
    return text;
  }

  const Field offset_, outer_;
  const Reference text_for_;
  std::map<std::pair<void *, long>, Known> known_;  // by code, and the offset of the call in it
};

}  // namespace cufc::python
