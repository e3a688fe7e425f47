// The help in findings about directives. Nothing else here knows a directive's words.
#pragma once

#include <string>

namespace cufc::sanitize::advice {

using std::string;

inline string update(const string &name, bool is_for_host) {
  return string("help: copy it first, with !$acc update ") + (is_for_host ? "self(" : "device(") +
         name + ")";
}

inline string copy_out(const string &name) {
  return "help: end the copy with copyout(" + name + ") or copy(" + name + ")";
}

inline string copy_in(const string &name) {
  return "help: set it on the device, or make the copy with copyin(" + name + ") or copy(" + name +
         ")";
}

inline string keep_newer(const string &name, bool is_hosts) {
  return string("help: copy only what has changed, or put !$acc update ") +
         (is_hosts ? "device(" : "self(") + name + ") after the write";
}

inline string attach(const string &name) {
  return "help: name '" + name + "' in a data clause too, after the object that holds it";
}

inline string reduce(const string &name) {
  return "help: name '" + name + "' in a reduction clause";
}

inline string privatize(const string &name) {
  return "help: if each iteration needs its own, add private(" + name +
         "); or else mark the loop seq";
}

constexpr char kInOrder[] = "help: mark the loop seq, so that its iterations run in order";
constexpr char kCarried[] =
    "help: set it in each iteration, name it in a reduction clause, or mark the loop seq";
constexpr char kOncePerGang[] = "help: put the statement in a gang loop, or in a serial construct";
constexpr char kWiderSection[] = "help: widen the section in the data clause";
constexpr char kWait[] = "help: wait first, with !$acc wait or a wait clause";

}  // namespace cufc::sanitize::advice
