#include "envpool2/envs/atari/frame_stack.h"

#include <algorithm>
#include <cstring>

namespace ep2::atari {
namespace {

void LookUp(const Palette::Channel& palette, const uint8_t* indices,
            uint8_t* __restrict to) {
  for (int x = 0; x < kScreenWidth; ++x) to[x] = palette[indices[x]];
}

void RaiseTo(const uint8_t* least, uint8_t* row) {
  for (int x = 0; x < kScreenWidth; x += kPixelsAtOnce) {
    const Pixels a = LoadPixels(row + x), b = LoadPixels(least + x);
    const Pixels larger = a > b ? a : b;
    std::memcpy(row + x, &larger, sizeof(larger));
  }
}

#if defined(__AVX2__)
// Indices are even, but for a PAL frame that has lost its colours. So a byte
// shuffle looks up the 16 shades of two hues.
class Painter {
 public:
  explicit Painter(const Palette::Channel& palette) : palette_(palette) {
    uint8_t even[128];
    for (int i = 0; i < 128; ++i) even[i] = palette[2 * i];
    for (int i = 0; i < 8; ++i) {
      tables_[i] = _mm256_broadcastsi128_si256(
          _mm_loadu_si128(reinterpret_cast<const __m128i*>(even) + i));
    }
  }

  void Paint(const uint8_t* indices, uint8_t* to) const {
    Pixels seen{};
    for (int x = 0; x < kScreenWidth; x += kPixelsAtOnce) {
      const Pixels pixels = LoadPixels(indices + x);
      seen |= pixels;
      const auto bits = reinterpret_cast<__m256i>(pixels);
      const auto shade = reinterpret_cast<__m256i>(pixels >> 1 & 15);
      __m256i found[8];
      for (int i = 0; i < 8; ++i)
        found[i] = _mm256_shuffle_epi8(tables_[i], shade);
      for (int bit = 5, left = 4; left > 0; ++bit, left /= 2) {
        const __m256i odd = _mm256_slli_epi16(bits, 7 - bit);
        for (int i = 0; i < left; ++i) {
          found[i] = _mm256_blendv_epi8(found[2 * i], found[2 * i + 1], odd);
        }
      }
      std::memcpy(to + x, found, kPixelsAtOnce);
    }
    if (AnyPixel(seen & 1)) LookUp(palette_, indices, to);
  }

 private:
  const Palette::Channel& palette_;
  __m256i tables_[8];
};
#else
struct Painter {
  void Paint(const uint8_t* indices, uint8_t* to) const {
    LookUp(palette, indices, to);
  }
  const Palette::Channel& palette;
};
#endif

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
    for (int row = 0; row < format_.screen_rows; ++row) {
      uint8_t other[kScreenWidth];
      LookUp(format_.palettes[channel], screen + row * kScreenWidth, other);
      RaiseTo(other, Pooled(channel) + row * kScreenWidth);
    }
  }
  PushPooled(all_rows_.data());
  follows_console_ = false;
}

void FrameStack::Pool(const uint8_t* first, const uint8_t* second,
                      const uint8_t* changed) {
  for (size_t channel = 0; channel < format_.palettes.size(); ++channel) {
    const Painter painter{format_.palettes[channel]};
    uint8_t* const pooled = Pooled(channel);
    for (int row = 0; row < format_.screen_rows; ++row) {
      if (!changed[row]) continue;
      const int at = row * kScreenWidth;
      painter.Paint(first + at, pooled + at);
      if (SameRows(first + at, second + at)) continue;
      uint8_t other[kScreenWidth];
      painter.Paint(second + at, other);
      RaiseTo(other, pooled + at);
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

void FrameStack::Snapshot(Archive& archive) {
  const int64_t channels = format_.palettes.size();
  archive.Each("stack", format_.depth, [&](int i) {
    archive.Array("pixels", &frames_[OffsetOf(i)],
                  {channels, format_.height, format_.width});
  });
  if (format_.keeps_pooled) {
    archive.Array("pooled", pooled_.data(),
                  {channels, format_.screen_rows, kScreenWidth});
  }
  if (archive.loading()) follows_console_ = false;
}

}  // namespace ep2::atari
