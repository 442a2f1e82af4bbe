// A task's options, under the names and defaults of ale-py or of EnvPool.
#ifndef ENVPOOL2_ENVS_ATARI_OPTIONS_H_
#define ENVPOOL2_ENVS_ATARI_OPTIONS_H_

#include <cstdint>
#include <vector>

#include "envpool2/envs/atari/emulator/game.h"
#include "envpool2/envs/atari/frame_stack.h"
#include "envpool2/spec.h"

namespace ep2::atari {

inline constexpr int kRamBytes = 128;

// Declares an option from 0 to 1.
double Fraction(Spec& spec, const char* name, double usual);

enum class Protocol { kAle, kEnvPool };

struct Options {
  // Declares the options and the spaces.
  Options(Spec& spec, Protocol protocol, const std::string& rom_name);

  const Protocol protocol;
  const Title title;
  const Game::Setup setup;
  const int frame_skip, noop_max;
  // Then there are no frames, and `format` is unused.
  const bool observes_ram;
  const bool pools_two_frames;
  const FrameFormat format;
  const bool episodic_life, clips_reward, shows_ram;
  // Of a whole game. EnvPool's protocol counts steps in place of frames.
  int32_t frame_limit = INT32_MAX;
  bool counts_steps = false;
  bool fires_on_reset;
  std::vector<ale::Action> actions;
  bool continuous = false;
  float threshold = 0;  // from which a continuous action counts as a push
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_OPTIONS_H_
