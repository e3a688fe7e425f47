// Handles, and the settings that they hold.
#pragma once

#include "operands.h"

struct cufc_cusolverDnHandle_t {
  cufc::Stream stream = 0;
  cusolverDeterministicMode_t mode = CUSOLVER_DETERMINISTIC_RESULTS;
};

// These only tune the GPU's algorithms, where the twin has LAPACK's.
struct cufc_cusolverDnParams_t {};
struct cufc_syevjInfo_t {};
struct cufc_gesvdjInfo_t {};

namespace cufc::cusolver {

using Handle = cusolverDnHandle_t;
using Params = cusolverDnParams_t;

template <class T>
T &at(T *pointer) {
  require_valid(pointer);
  return *pointer;
}

inline cufc_cusolverDnHandle_t &at(Handle handle) {
  libraries::require(handle, CUSOLVER_STATUS_NOT_INITIALIZED);
  return *handle;
}

template <class T>
void create(T **object) {
  at(object) = new T();
}

template <class T>
void destroy(T *object) {
  delete object;
}

inline void destroy_handle(Handle handle) { delete &at(handle); }

// That of the library whose interface the table has.
inline void get_version(int *version) { at(version) = 12004; }

inline void set_stream(Handle handle, cudaStream_t stream) {
  at(handle).stream = reinterpret_cast<Stream>(stream);
}

inline void get_stream(Handle handle, cudaStream_t *stream) {
  at(stream) = reinterpret_cast<cudaStream_t>(at(handle).stream);
}

inline void set_mode(Handle handle, cusolverDeterministicMode_t mode) {
  require_valid(mode == CUSOLVER_DETERMINISTIC_RESULTS ||
                mode == CUSOLVER_ALLOW_NON_DETERMINISTIC_RESULTS);
  at(handle).mode = mode;
}

inline void get_mode(Handle handle, cusolverDeterministicMode_t *mode) {
  at(mode) = at(handle).mode;
}

inline void choose_algorithm(Params params, cusolverDnFunction_t, cusolverAlgMode_t algorithm) {
  require_valid(params && algorithm >= CUSOLVER_ALG_0 && algorithm <= CUSOLVER_ALG_2);
}

// A direct method meets any tolerance that the precision allows, and always sorts.
inline void tune_jacobi(const void *settings, double) { require_valid(settings); }

// It makes no sweep, and leaves nothing off the diagonal.
template <class T>
void report_jacobi(Handle handle, const void *settings, T *result) {
  at(handle), require_valid(settings);
  at(result) = 0;
}

}  // namespace cufc::cusolver
