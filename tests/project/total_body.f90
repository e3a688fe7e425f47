submodule (totals) body
  use kernels
contains
  module integer function total() bind(c)
    call start()
    total = sum(values)
  end function
end submodule
