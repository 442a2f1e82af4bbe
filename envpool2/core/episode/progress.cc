#include "envpool2/core/episode/progress.h"

#include "envpool2/core/hot_loop.h"

namespace ep2 {
namespace {

EP2_HOT_LOOP uint8_t Union(const uint8_t* phases, size_t count) {
  uint8_t seen = 0;
  for (size_t i = 0; i < count; ++i) seen |= phases[i];
  return seen;
}

}  // namespace

uint8_t PhasesAmong(const uint8_t* phases, size_t count) {
  return Union(phases, count);
}

}  // namespace ep2
