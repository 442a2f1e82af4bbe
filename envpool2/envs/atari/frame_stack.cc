#include "envpool2/envs/atari/frame_stack.h"

#include <algorithm>
#include <cstring>

namespace ep2::atari {
namespace {

static_assert(Resizer::kSourceWidth == kScreenWidth);

void PoolRow(const Palette::Channel& palette, const uint8_t* first,
             const uint8_t* second, uint8_t* __restrict to) {
#pragma GCC unroll 8
  for (int x = 0; x < kScreenWidth; ++x) {
    to[x] = std::max(palette[first[x]], palette[second[x]]);
  }
}

}  // namespace

FrameStack::FrameStack(const FrameFormat& format)
    : format_(format),
      frames_(format.depth * format.FrameBytes()),
      pooled_(format.palettes.size() * format.screen_rows * kScreenWidth +
              Resizer::kPadding),
      all_rows_(format.screen_rows, true) {}

void FrameStack::PushScreen(const uint8_t* screen) {
  Pool(screen, screen, all_rows_.data());
  PushPooled(all_rows_.data());
  follows_console_ = false;
}

void FrameStack::PushLastTwo(Console& console) {
  const uint8_t *first = console.EarlierScreen(), *second = console.Screen();
  const uint8_t* changed = follows_console_ && console.flipped()
                               ? console.changed_rows()
                               : all_rows_.data();
  Pool(first, second, changed);
  PushPooled(changed);
  std::fill_n(console.changed_rows(), format_.screen_rows, false);
  follows_console_ = console.flipped();
}

void FrameStack::PushAgain() {
  const uint8_t* last = Newest();
  oldest_ = (oldest_ + 1) % format_.depth;
  std::memmove(Newest(), last, format_.FrameBytes());
}

void FrameStack::PushWithLastPooled(const uint8_t* screen) {
  for (size_t channel = 0; channel < format_.palettes.size(); ++channel) {
    uint8_t* pooled = Pooled(channel);
    for (int i = 0; i < format_.screen_rows * kScreenWidth; ++i) {
      pooled[i] = std::max(pooled[i], format_.palettes[channel][screen[i]]);
    }
  }
  PushPooled(all_rows_.data());
  follows_console_ = false;
}

void FrameStack::Pool(const uint8_t* first, const uint8_t* second,
                      const uint8_t* changed) {
  for (size_t channel = 0; channel < format_.palettes.size(); ++channel) {
    uint8_t* pooled = Pooled(channel);
    for (int row = 0; row < format_.screen_rows; ++row) {
      if (!changed[row]) continue;
      const int at = row * kScreenWidth;
      PoolRow(format_.palettes[channel], first + at, second + at, pooled + at);
    }
  }
}

void FrameStack::PushPooled(const uint8_t* changed) {
  PushAgain();
  for (size_t channel = 0; channel < format_.palettes.size(); ++channel) {
    format_.resizer.Resize(Pooled(channel), changed,
                           Newest() + channel * format_.ChannelBytes());
  }
}

void FrameStack::ZeroOlder() {
  for (int i = 0; i < format_.depth - 1; ++i) {
    std::fill_n(&frames_[OffsetOf(i)], format_.FrameBytes(), 0);
  }
}

void FrameStack::RepeatNewest() {
  for (int i = 0; i < format_.depth - 1; ++i) PushAgain();
}

void FrameStack::CopyTo(uint8_t* __restrict observation) const {
  const size_t pixels = format_.ChannelBytes();
  for (int i = 0; i < format_.depth; ++i) {
    const uint8_t* frame = &frames_[OffsetOf(i)];
    if (format_.channels_last) {
      for (size_t at = 0; at < pixels; ++at) {
        for (int c = 0; c < 3; ++c)
          observation[3 * at + c] = frame[c * pixels + at];
      }
    } else {
      std::memcpy(observation, frame, format_.FrameBytes());
    }
    observation += format_.FrameBytes();
  }
}

void FrameStack::Visit(Archive& archive) {
  for (int i = 0; i < format_.depth; ++i) {
    archive.Bytes(&frames_[OffsetOf(i)], format_.FrameBytes());
  }
  if (format_.keeps_pooled) {
    archive.Bytes(pooled_.data(), pooled_.size() - Resizer::kPadding);
  }
  if (archive.loading()) follows_console_ = false;
}

}  // namespace ep2::atari
