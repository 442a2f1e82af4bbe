// SPDX-License-Identifier: GPL-2.0-only
// ALE's own 6502 instructions, for all that program.h does not pre-decode.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_STOCK_CPU_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_STOCK_CPU_H_

#include "envpool2/envs/atari/emulator/machine.h"

namespace ep2::atari {

void RunStockInstruction(Machine& machine);

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_STOCK_CPU_H_
