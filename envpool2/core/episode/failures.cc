#include "envpool2/core/episode/failures.h"

#include <algorithm>

#include "envpool2/core/error.h"

namespace ep2 {

void ThrowFailures(Failures failures) {
  constexpr size_t kShown = 8;
  std::sort(failures.begin(), failures.end(),
            [](const Failure& a, const Failure& b) { return a.env < b.env; });
  std::string text;
  for (size_t i = 0; i < std::min(failures.size(), kShown); ++i) {
    text += "env " + std::to_string(failures[i].env) +
            " failed: " + failures[i].message + "; ";
  }
  if (failures.size() > kShown) {
    text += "so did " + std::to_string(failures.size() - kShown) + " more; ";
  }
  Throw(Fault::kRuntime, text, "a failed env needs a reset");
}

}  // namespace ep2
