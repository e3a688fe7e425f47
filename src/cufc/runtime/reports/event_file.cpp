#include "event_file.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace cufc::reports {
namespace {

constexpr size_t kPage = 4096, kLargestGrowth = 1 << 20;
constexpr std::string_view kOpening = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[";
constexpr std::string_view kClosing = "\n]}\n";

}  // namespace

bool EventFile::holds_other_data(int descriptor) {
  char start[kOpening.size()];
  const ssize_t count = pread(descriptor, start, sizeof start, 0);
  return count > 0 && kOpening.substr(0, count) != std::string_view(start, count);
}

EventFile::EventFile(int descriptor) : descriptor_(descriptor) {
  if (ftruncate(descriptor, 0)) error_ = errno;
  if (!error_ && write_at(0, std::string(kOpening).append(kClosing)))
    written_ = brackets_at_ = kOpening.size();
}

void EventFile::add(const std::string &event) {
  if (error_) return;
  const size_t left_in_page = kPage - bytes() % kPage;
  if (event.size() + 2 > left_in_page) unwritten_.append(left_in_page, ' ');
  unwritten_.append(has_events_ ? ",\n" : "\n").append(event);
  has_events_ = true;
  if (unwritten_.size() > 16 * kPage || profile::now() > last_write_ + kMillisecond) write_out();
}

void EventFile::finish() {
  if (!error_) write_out();
  if (!written_ || !write_at(written_, kClosing)) return;
  if (ftruncate(descriptor_, written_ + kClosing.size())) error_ = errno;
}

void EventFile::write_out() {
  if (bytes() > brackets_at_) make_room(bytes() + std::min(bytes(), kLargestGrowth));
  if (!error_ && write_at(written_, unwritten_)) written_ = bytes();
  unwritten_.clear();
  last_write_ = profile::now();
}

// A full disk stops the first write, which does no harm. Only between the other two is the file
// not valid.
void EventFile::make_room(size_t end) {
  end += kPage - end % kPage;
  const std::string blanks(end - brackets_at_, ' ');
  if (write_at(brackets_at_ + kClosing.size(), blanks) && write_at(end, kClosing) &&
      write_at(brackets_at_, std::string(kClosing.size(), ' ')))
    brackets_at_ = end;
}

bool EventFile::write_at(size_t offset, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = pwrite(descriptor_, text.data(), text.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) {
      error_ = count ? errno : EIO;
      return false;
    }
    text.remove_prefix(count), offset += count;
  }
  return true;
}

}  // namespace cufc::reports
