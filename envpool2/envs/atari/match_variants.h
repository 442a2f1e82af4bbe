// PettingZoo's Atari games, and the options that choose each one's mode.
#ifndef ENVPOOL2_ENVS_ATARI_MATCH_VARIANTS_H_
#define ENVPOOL2_ENVS_ATARI_MATCH_VARIANTS_H_

#include <vector>

#include "envpool2/envs/atari/emulator/match.h"
#include "envpool2/spec.h"

namespace ep2::atari {

struct Variant {
  const char *name, *rom;
  // Declares those options.
  Match::Setup (*setup)(Spec&);
};

std::vector<Variant> Variants();

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_MATCH_VARIANTS_H_
