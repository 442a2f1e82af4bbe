// SPDX-License-Identifier: GPL-2.0-only
// A ROM's code, decoded once: an op for every address that code could start at.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_PROGRAM_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_PROGRAM_H_

#include <cstdint>
#include <vector>

#include "envpool2/envs/atari/emulator/machine.h"

namespace ep2::atari {

// Runs an op, and ends in a jump to the handler of the next. The hot registers
// stay in the arguments. `time` is the cycle count times 2**16 plus the number
// of instructions run, so that one addition counts both.
using Handler = void (*)(Machine&, const Op*, uint64_t time, uint32_t a,
                         uint32_t x, uint32_t y);

struct Op {
  Handler run;
  // For a branch, the distance to its target, in bytes of ops.
  int32_t operand;
  // What a taken branch adds to the time.
  uint32_t taken_time;
};

// ALE gives up on a frame after this many instructions, and shows it as it is.
inline constexpr int kInstructionsPerRun = 25000;
// Handlers look at the count only when they jump. This is the most that they
// run without looking, so the stock CPU runs the last ones of a run.
inline constexpr int kLongestStretch = 256;
inline constexpr int kDecodedInstructions =
    kInstructionsPerRun - 2 * kLongestStretch;

class Program {
 public:
  explicit Program(const Rom& rom);

  // Runs the CPU until the frame ends, or ALE would give up on it.
  void Run(Machine& machine) const;

 private:
  const uint8_t* image_;
  std::vector<Op> ops_;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_PROGRAM_H_
