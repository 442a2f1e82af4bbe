// What the players of a match observe: PettingZoo's screen or RAM, and what
// SuperSuit's wrappers make of it.
#ifndef ENVPOOL2_ENVS_ATARI_PLAYER_VIEW_H_
#define ENVPOOL2_ENVS_ATARI_PLAYER_VIEW_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "envpool2/envs/atari/frame_stack.h"
#include "envpool2/spec.h"

namespace ep2::atari {

struct ViewFormat {
  // Declares the options.
  ViewFormat(Spec& spec, const Title& title, int players);

  const Title& title;
  const int players;
  bool observes_ram, pools_two_frames;
  // How many channels mark the player: none, or one for each.
  int marks;
  // None for the RAM, and for the screen as it is.
  std::optional<FrameFormat> frames;
  // Of one player's observation.
  std::vector<int64_t> shape;
  size_t bytes = 1;
};

class PlayerView {
 public:
  explicit PlayerView(const ViewFormat& format);

  // After a reset, and after a step's last frame.
  void Begin(Console& console);
  void Update(Console& console);

  // One player's observation after the other's.
  void Write(Console& console, uint8_t* to) const;
  void Snapshot(Archive& archive);

 private:
  void WriteFrames(int player, uint8_t* to) const;

  const ViewFormat& format_;
  std::optional<FrameStack> frames_;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_PLAYER_VIEW_H_
