// SPDX-License-Identifier: GPL-2.0-only
// A machine and its two screens, which frames use in turns.
//
// A frame that nobody asks for is run without drawing. The machine as it was
// before that frame is kept instead, so that it can be drawn after all: when
// it is asked for later, or when it shows through a frame that ends early.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_CONSOLE_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_CONSOLE_H_

#include <cstdint>
#include <vector>

#include "envpool2/archive.h"
#include "envpool2/envs/atari/emulator/machine.h"
#include "envpool2/envs/atari/emulator/program.h"

namespace ep2::atari {

class Console {
 public:
  Console(const Rom& rom, const Program& program, const Television& television);

  void Reset(Twister& random);
  // `wanted` is a hint that the frame will be looked at.
  void RunFrame(const Inputs& inputs, bool wanted);

  // Palette indices, after the last frame and after the one before it.
  const uint8_t* Screen() { return Drawn(screens_[newest_]); }
  const uint8_t* EarlierScreen();
  // False if the last frame went on with the screen of the one before.
  bool flipped() const { return flipped_; }
  // A flag for each row that changed on either screen. The caller clears them.
  uint8_t* changed_rows() { return changed_rows_.data(); }

  Machine& machine() { return machine_; }
  const Machine& machine() const { return machine_; }
  const Television& television() const { return television_; }
  void set_television(const Television& television);
  void Snapshot(Archive& archive);

 private:
  struct Buffer {
    std::vector<uint8_t> pixels;
    Machine start;
    bool undrawn = false;
  };

  uint8_t* Drawn(Buffer& buffer);
  void Run(Machine& machine, Tia::Drawing drawing, Buffer& buffer);
  bool TryWholeFrame(bool wanted);

  Machine machine_;
  const Program* program_;
  Television television_;
  Buffer screens_[2];
  int newest_ = 0;
  std::vector<uint8_t> changed_rows_;
  // The screen before a frame went on drawing in it.
  std::vector<uint8_t> interrupted_;
  bool flipped_ = true, has_interrupted_ = false;
  bool expects_short_frame_ = false;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_CONSOLE_H_
