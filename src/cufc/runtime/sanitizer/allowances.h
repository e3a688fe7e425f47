// CUFC_SANITIZE_ALLOW lists the habits of a program that are to be no findings.
#pragma once

namespace cufc::sanitize {

struct Allowances {
  bool stale = false;       // it reads the older of two copies
  bool reductions = false;  // it leaves reductions for the compiler to find

  Allowances();
};

const Allowances &allowed();

}  // namespace cufc::sanitize
