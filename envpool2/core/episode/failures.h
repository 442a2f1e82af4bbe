// Simulators that failed during a call.
#ifndef ENVPOOL2_CORE_EPISODE_FAILURES_H_
#define ENVPOOL2_CORE_EPISODE_FAILURES_H_

#include <cstdint>
#include <string>
#include <vector>

namespace ep2 {

struct Failure {
  int32_t env;
  std::string message;
};
using Failures = std::vector<Failure>;

// Names the envs and says how to go on.
[[noreturn]] void ThrowFailures(Failures failures);

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_FAILURES_H_
