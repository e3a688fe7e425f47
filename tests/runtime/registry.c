/* Checks the C interface: slots, descriptors, transfers and the reports of misuse. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cufc.h"

#define REQUIRE(condition) \
  if (!(condition)) printf("line %d: %s\n", __LINE__, cufc_last_message()), exit(1)

struct Counting {
  cufc_allocator inner;
  int allocated, released, in_stream;
};

static void *count_allocate(cufc_size bytes, const cufc_stream *stream, void *context) {
  struct Counting *self = context;
  self->allocated += 1, self->in_stream += stream != NULL;
  return self->inner.allocate(bytes, stream, self->inner.context);
}

static void count_release(void *address, const cufc_stream *stream, void *context) {
  struct Counting *self = context;
  self->released += 1, self->in_stream += stream != NULL;
  self->inner.release(address, stream, self->inner.context);
}

static struct Counting device, user;

void count_device_allocations(void) {
  const cufc_allocator counting = {count_allocate, count_release, &device};
  REQUIRE(cufc_get_allocator(CUFC_DEVICE, &device.inner) == 0);
  REQUIRE(cufc_register_allocator(CUFC_DEVICE, &counting) == 0);
}

void stop_counting(void) { REQUIRE(cufc_register_allocator(CUFC_DEVICE, &device.inner) == 0); }

void expect_counts(int allocated, int released, int in_stream) {
  REQUIRE(device.allocated == allocated && device.released == released);
  REQUIRE(device.in_stream == in_stream);
}

void use_descriptors(void) {
  int numbers[6] = {1, 2, 3, 4, 5, 6}, back[3] = {0};
  const cufc_allocator counting = {count_allocate, count_release, &user};
  const cufc_descriptor reversed = {numbers + 5, 4, 1, CUFC_HOST, {{-1, 3, -8}}};
  const cufc_descriptor whole = {numbers, 4, 1, CUFC_HOST, {{1, 6, 4}}};
  const cufc_descriptor result = {back, 4, 1, CUFC_HOST, {{1, 3, 4}}};
  cufc_descriptor array = {NULL, 4, 1, CUFC_USER_2, {{1, 3, 0}}};

  REQUIRE(cufc_allocate(&array, NULL) != 0 && strstr(cufc_last_message(), "slot 6 is empty"));
  REQUIRE(cufc_register_allocator(7, &counting) != 0 && strstr(cufc_last_message(), "slot 7"));
  REQUIRE(cufc_register_allocator(0, &counting) != 0 &&
          cufc_register_allocator(-1, &counting) != 0);
  REQUIRE(cufc_get_allocator(CUFC_MANAGED, &user.inner) == 0);
  REQUIRE(cufc_register_allocator(CUFC_USER_2, &counting) == 0);

  REQUIRE(cufc_assign(&array, &whole) == 0 && cufc_assign(&array, &reversed) == 0);
  REQUIRE(user.allocated == 2 && user.released == 1 && array.dimensions[0].lower == -1);
  REQUIRE(cufc_allocator_of((int *)array.base + 2) == CUFC_USER_2 && cufc_allocator_of(back) == 0);
  REQUIRE(cufc_copy(&result, &array) == 0 && back[0] == 6 && back[1] == 4 && back[2] == 2);
  REQUIRE(cufc_copy(&whole, &array) != 0 && strstr(cufc_last_message(), "shape (3)"));
  REQUIRE(cufc_deallocate(&array) == 0 && array.base == NULL && user.released == 2);

  array.allocator = CUFC_DEVICE;
  REQUIRE(cufc_allocate(&array, NULL) == 0);
  cufc_descriptor stale = array;
  REQUIRE(cufc_deallocate(&array) == 0);
  REQUIRE(cufc_deallocate(&stale) != 0 && strstr(cufc_last_message(), "second time"));
}
