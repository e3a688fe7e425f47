! The types of groups. this_grid, this_thread_block, this_warp and syncthreads are intrinsic.
module cooperative_groups
  use cufc_types, only: grid_group, thread_group, coalesced_group
end module
