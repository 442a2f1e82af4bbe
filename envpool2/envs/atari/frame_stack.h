// From the console's screens to the observation: palette, maximum of two
// frames, resize and stack. Only the rows that changed are worked on.
#ifndef ENVPOOL2_ENVS_ATARI_FRAME_STACK_H_
#define ENVPOOL2_ENVS_ATARI_FRAME_STACK_H_

#include <cstdint>
#include <vector>

#include "envpool2/archive.h"
#include "envpool2/envs/atari/emulator/title.h"
#include "envpool2/envs/atari/resizer.h"

namespace ep2::atari {

struct FrameFormat {
  size_t ChannelBytes() const { return size_t{1} * height * width; }
  size_t FrameBytes() const { return palettes.size() * ChannelBytes(); }

  int screen_rows, height, width, depth;
  bool channels_last;
  // Whether PushWithLastPooled is used, so that a snapshot needs more.
  bool keeps_pooled;
  std::vector<Palette::Channel> palettes;
  Resizer resizer;
};

class FrameStack {
 public:
  explicit FrameStack(const FrameFormat& format);

  // Each adds a frame.
  void PushScreen(const uint8_t* screen);
  void PushLastTwo(Console& console);
  void PushAgain();
  // The maximum of the screen and of what the last frame was resized from.
  void PushWithLastPooled(const uint8_t* screen);

  // Both replace all frames but the newest.
  void ZeroOlder();
  void RepeatNewest();

  // Channel by channel. 0 is the oldest.
  const uint8_t* Frame(int index) const { return &frames_[OffsetOf(index)]; }
  void CopyTo(uint8_t* observation) const;
  void Snapshot(Archive& archive);

 private:
  // 0 is the oldest.
  size_t OffsetOf(int index) const {
    return (oldest_ + index) % format_.depth * format_.FrameBytes();
  }
  uint8_t* Newest() { return &frames_[OffsetOf(format_.depth - 1)]; }
  uint8_t* Pooled(size_t channel) {
    return &pooled_[channel * format_.screen_rows * kScreenWidth];
  }
  void Pool(const uint8_t* first, const uint8_t* second,
            const uint8_t* changed);
  void PushPooled(const uint8_t* changed);

  const FrameFormat& format_;
  // Both channel by channel.
  std::vector<uint8_t> frames_, pooled_;
  const std::vector<uint8_t> all_rows_;
  int oldest_ = 0;
  // Whether both are right but for the console's changed rows.
  bool follows_console_ = false;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_FRAME_STACK_H_
