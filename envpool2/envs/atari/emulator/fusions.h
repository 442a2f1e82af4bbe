// SPDX-License-Identifier: GPL-2.0-only
// Handlers that run two instructions, for the pairs that games use most.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_FUSIONS_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_FUSIONS_H_

#include "envpool2/envs/atari/emulator/program.h"

namespace ep2::atari {

// Null if the pair has none.
Handler Fused(Handler first, Handler second);

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_FUSIONS_H_
