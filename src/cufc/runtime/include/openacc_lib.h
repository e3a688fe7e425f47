! cufc moves this statement to the start of the unit that includes it.
      use openacc
