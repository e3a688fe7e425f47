// The kernels of kernels.cuf in OpenCL C. The host defines Real.
#define TILE 32
#define ROWS 8
#define GROUP 256
#define ARRAYS global Real *restrict a, global const Real *restrict b, global const Real *restrict c, int n

kernel void triad(ARRAYS) {
  const int i = get_global_id(0);
  if (i < n) a[i] = b[i] + (Real)0.5 * c[i];
}

kernel void grid_stride(ARRAYS) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) a[i] = b[i] + (Real)0.5 * c[i];
}

kernel void stencil_2d(ARRAYS) {
  const int i = get_global_id(0), j = get_global_id(1), at = i + n * j;
  if (i > 0 && i < n - 1 && j > 0 && j < n - 1)
    a[at] = (Real)0.25 * (b[at - 1] + b[at + 1] + b[at - n] + b[at + n]);
}

kernel void stencil_3d(ARRAYS) {
  const int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
  const int at = i + n * (j + n * k);
  if (i > 0 && i < n - 1 && j > 0 && j < n - 1 && k > 0 && k < n - 1)
    a[at] = (Real)0.4 * b[at] + (Real)0.1 * (b[at - 1] + b[at + 1] + b[at - n] + b[at + n] +
                                             b[at - n * n] + b[at + n * n]);
}

kernel void nbody(ARRAYS) {
  local Real near[4][GROUP];
  const int i = get_global_id(0), thread = get_local_id(0);
  const Real x = b[i], y = b[i + n], z = b[i + 2 * n];
  Real px = 0, py = 0, pz = 0;
  for (int offset = 0; offset < n; offset += GROUP) {
    for (int part = 0; part < 4; ++part) near[part][thread] = b[offset + thread + part * n];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < GROUP; ++j) {
      const Real dx = near[0][j] - x, dy = near[1][j] - y, dz = near[2][j] - z;
      const Real inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + 1);
      const Real weight = near[3][j] * inverse * inverse * inverse;
      px += dx * weight, py += dy * weight, pz += dz * weight;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  a[i] = fabs(px), a[i + n] = fabs(py), a[i + 2 * n] = fabs(pz);
}

kernel void transpose(ARRAYS) {
  local Real held[TILE][TILE + 1];
  const int x = get_local_id(0), y = get_local_id(1);
  const int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
  for (int j = 0; j < TILE; j += ROWS) held[y + j][x] = b[left + x + n * (top + y + j)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int j = 0; j < TILE; j += ROWS) a[top + x + n * (left + y + j)] = held[x][y + j];
}

kernel void matmul(ARRAYS) {
  local Real b_tile[TILE][TILE], c_tile[TILE][TILE];
  const int x = get_local_id(0), y = get_local_id(1), i = get_global_id(0), j = get_global_id(1);
  Real total = 0;
  for (int offset = 0; offset < n; offset += TILE) {
    b_tile[y][x] = b[i + n * (offset + y)];
    c_tile[y][x] = c[offset + x + n * j];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) total += b_tile[k][x] * c_tile[y][k];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  a[i + n * j] = total;
}

kernel void tree_reduction(ARRAYS) {
  local Real partial[GROUP];
  const int i = get_global_id(0), thread = get_local_id(0);
  partial[thread] = i < n ? b[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
    if (thread < step) partial[thread] += partial[thread + step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (thread == 0) a[get_group_id(0)] = partial[0];
}

// Debian's PoCL has no shuffles, so the lanes exchange their values through local memory.
Real warp_sum(Real value, local Real *offers) {
  const int thread = get_local_id(0);
  for (int step = 16; step > 0; step /= 2) {
    offers[thread] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value += offers[thread % 32 + step < 32 ? thread + step : thread];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return value;
}

kernel void shuffle_reduction(ARRAYS) {
  local Real offers[GROUP], of_warp[32];
  const int i = get_global_id(0), thread = get_local_id(0);
  Real total = warp_sum(i < n ? b[i] : 0, offers);
  if (thread % 32 == 0) of_warp[thread / 32] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  total = warp_sum(thread < GROUP / 32 ? of_warp[thread] : 0, offers);
  if (thread == 0) a[get_group_id(0)] = total;
}
