module totals
  interface
    module integer function total() bind(c)
    end function
  end interface
end module
