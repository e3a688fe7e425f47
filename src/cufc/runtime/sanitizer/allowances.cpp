#include "allowances.h"

#include <cstdlib>
#include <sstream>

#include "errors.h"

namespace cufc::sanitize {

Allowances::Allowances() {
  const char *given = std::getenv("CUFC_SANITIZE_ALLOW");
  std::istringstream words(given ? given : "");
  for (std::string word; std::getline(words, word, ',');) {
    if (word != "stale" && word != "reductions")
      stop(nullptr,
           "CUFC_SANITIZE_ALLOW has '" + word + "', but may list only stale and reductions");
    (word == "stale" ? stale : reductions) = true;
  }
}

const Allowances &allowed() { return immortal<Allowances>(); }

}  // namespace cufc::sanitize
