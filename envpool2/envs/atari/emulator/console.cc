// SPDX-License-Identifier: GPL-2.0-only
#include "envpool2/envs/atari/emulator/console.h"

#include <algorithm>

namespace ep2::atari {

Console::Console(const Rom& rom, const Program& program,
                 const Television& television)
    : machine_(rom),
      program_(&program),
      screens_{{{}, machine_}, {{}, machine_}} {
  set_television(television);
}

void Console::set_television(const Television& television) {
  television_ = television;
  for (Buffer& buffer : screens_) {
    buffer.pixels.resize(television.rows * kScreenWidth);
  }
  changed_rows_.resize(television.rows);
}

void Console::Reset(Twister& random) {
  machine_.Reset(television_, random);
  for (Buffer& buffer : screens_) {
    std::fill(buffer.pixels.begin(), buffer.pixels.end(), 0);
    buffer.undrawn = false;
  }
  std::fill(changed_rows_.begin(), changed_rows_.end(), true);
}

void Console::RunFrame(const Inputs& inputs, bool wanted) {
  Tia& tia = machine_.tia;
  machine_.inputs = inputs;
  flipped_ = !tia.in_frame();
  has_interrupted_ = !flipped_ && !tia.picture_done();
  if (flipped_) {
    newest_ ^= 1;
    machine_.StartFrame();
  }
  Buffer& buffer = screens_[newest_];
  if (!flipped_ || expects_short_frame_ || !TryWholeFrame(wanted)) {
    if (!tia.picture_done()) Drawn(buffer);
    if (has_interrupted_) interrupted_ = buffer.pixels;
    Run(machine_, Tia::Drawing::kEachAccess, buffer);
    if (flipped_) expects_short_frame_ = !tia.picture_done();
  }
  if (tia.in_frame()) {
    tia.GreyOut(machine_.cycles, {Drawn(buffer), changed_rows_.data()});
  }
}

bool Console::TryWholeFrame(bool wanted) {
  Buffer& buffer = screens_[newest_];
  const Machine start = machine_;
  Run(machine_, wanted ? Tia::Drawing::kLines : Tia::Drawing::kNothing, buffer);
  if (!machine_.tia.picture_done()) {
    machine_ = start;
    return false;
  }
  buffer.undrawn = !wanted;
  if (!wanted) buffer.start = start;
  return true;
}

const uint8_t* Console::EarlierScreen() {
  if (has_interrupted_) return interrupted_.data();
  return Drawn(screens_[newest_ ^ flipped_]);
}

uint8_t* Console::Drawn(Buffer& buffer) {
  if (buffer.undrawn) Run(buffer.start, Tia::Drawing::kLines, buffer);
  buffer.undrawn = false;
  return buffer.pixels.data();
}

void Console::Run(Machine& machine, Tia::Drawing drawing, Buffer& buffer) {
  machine.tia.Resume(drawing, {buffer.pixels.data(), changed_rows_.data()});
  program_->Run(machine);
  machine.tia.Pause(machine.cycles);
}

void Console::Snapshot(Archive& archive) {
  archive.Each("screens", 2, [&](int age) {
    Buffer& buffer = screens_[newest_ ^ age];
    if (archive.loading()) buffer.undrawn = false;
    archive.Array("pixels", Drawn(buffer), {television_.rows, kScreenWidth});
  });
  if (archive.loading()) {
    std::fill(changed_rows_.begin(), changed_rows_.end(), true);
  }
  machine_.Snapshot(archive);
}

}  // namespace ep2::atari
