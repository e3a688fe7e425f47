// How a kernel tells the host why it stopped. A GPU may drop what a stopped kernel printed.
#pragma once

namespace cufc {

struct Words {
  const char *letters;
  long length;
};

struct StopReport {
  int is_complete;
  int is_error;  // ERROR STOP, which fails the program whatever it does next
  int length;
  char text[4084];

  void add(Words words) {
    long end = words.length;
    while (end > 0 && words.letters[end - 1] == ' ') --end;
    int at = length;
    if (at && end) put(at, ' ');
    for (long from = 0; from < end; ++from) put(at, words.letters[from]);
    length = at;
  }

  void add(long number) {
    char digits[20];
    int first = sizeof digits;
    unsigned long rest = number < 0 ? -static_cast<unsigned long>(number) : number;
    do digits[--first] = '0' + rest % 10;
    while (rest /= 10);
    if (number < 0) digits[--first] = '-';
    add(Words{digits + first, long(sizeof digits) - first});
  }

 private:
  void put(int &at, char letter) {
    if (at < int(sizeof text)) text[at++] = letter;
  }
};

// Of one library's kernels, in the GPU's memory.
struct StopState {
  int progress, is_message_taken;
};

// Python's kernels end without a trap, so only this tells the host. It lies in pinned memory.
struct StopAlarm {
  int is_raised;
  int words_of_marks;
  const long *marks;  // which later kernels will overwrite
  long *marks_at_stop;
};

struct GpuStopReport : StopReport {
  StopAlarm *alarm;
  StopState *state;  // for the host to reset
};

}  // namespace cufc
