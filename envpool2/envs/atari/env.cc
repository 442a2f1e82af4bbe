// The episodes of an Atari game, by the protocol of ale-py or of EnvPool.
#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>
#include <deque>
#include <optional>
#include <string>

#include "envpool2/envs/atari/frame_stack.h"
#include "envpool2/envs/atari/options.h"
#include "envpool2/family.h"
#include "envpool2/objects.h"

namespace ep2::atari {
namespace {

class Env {
 public:
  struct Config : Options {
    Config(Spec& spec, Protocol protocol, const std::string& rom_name)
        : Options(spec, protocol, rom_name) {
      spec.Info("lives", EP2_INT32);
      spec.Info("raw_reward", EP2_INT32);
      spec.Info("game_over", EP2_BOOL);
      spec.Info("frame_number", EP2_INT32);
      spec.Info("episode_frame_number", EP2_INT32);
      if (shows_ram) spec.Info("ram", EP2_UINT8, {kRamBytes});
      if (counts_steps) spec.Info("game_step", EP2_INT32);
      spec.ShapesReward();
      spec.Frame(title.rows(), kScreenWidth);
      // The stack, the console's three screens, and the pooled one's channels.
      spec.AddBytesPerEnv(format.depth * format.FrameBytes() +
                          (3 + format.palettes.size()) * title.rows() *
                              kScreenWidth);
    }
  };

  explicit Env(const Config& config)
      : config_(config), game_(config.title, config.setup) {
    if (!config.observes_ram) frames_.emplace(config.format);
  }

  void Reset(const Start& start) {
    if (start.seed) {
      noops_ = Twister::From(*start.seed);
      game_.Load(noops_);
    }
    const bool goes_on = start.automatic && game_goes_on_;
    if (!goes_on) {
      game_.Restart();
      score_ = counted_score_ = played_frames_ = 0;
    }
    const bool restarted = PlayOpening();
    if (!goes_on || restarted) score_ = 0;
    if (frames_) PushFirstFrame(/*is_new_game=*/!goes_on || restarted);
    lives_ = game_.lives();
    raw_reward_ = 0;
    game_goes_on_ = false;
  }

  Outcome Advance(const Row& action) {
    raw_reward_ = 0;
    config_.protocol == Protocol::kAle ? StepAsAle(action)
                                       : StepAsEnvPool(action);
    const bool terminated = game_.over() || LostLife();
    const bool out_of_time = played_frames_ >= config_.frame_limit;
    game_goes_on_ = terminated && !game_.over() && !out_of_time;
    lives_ = game_.lives();

    Outcome outcome;
    outcome.reward =
        config_.clips_reward ? std::clamp(raw_reward_, -1, 1) : raw_reward_;
    // With what was scored between two lives.
    outcome.raw_reward = score_ - counted_score_;
    counted_score_ = score_;
    if (out_of_time) outcome.ending = EP2_TRUNCATED;
    if (terminated) outcome.ending = EP2_TERMINATED;
    if (game_goes_on_) outcome.ending |= EP2_RETURN_GOES_ON;
    return outcome;
  }

  void Observe(const Row& fields) const {
    if (frames_) {
      frames_->CopyTo(fields.Field<uint8_t>(0));
    } else {
      std::memcpy(fields.Field<uint8_t>(0), game_.ram(), kRamBytes);
    }
    *fields.Field<int32_t>(1) = lives_;
    *fields.Field<int32_t>(2) = raw_reward_;
    *fields.Field<uint8_t>(3) = game_.over();
    *fields.Field<int32_t>(4) = game_.frames();
    *fields.Field<int32_t>(5) = game_.frames_since_restart();
    if (config_.shows_ram)
      std::memcpy(fields.Field<uint8_t>(6), game_.ram(), kRamBytes);
    if (config_.counts_steps)
      *fields.Field<int32_t>(6 + config_.shows_ram) = played_frames_;
  }

  void Snapshot(Archive& archive) {
    game_.Snapshot(archive);
    if (frames_) frames_->Snapshot(archive);
    archive.Field("noops", noops_);
    archive(score_, counted_score_, raw_reward_, played_frames_, lives_,
            game_goes_on_);
  }

  // The console's noise stays, since it does not come from the seed.
  void Reseed(const ep2_seed& seed) {
    noops_ = Twister::From(seed);
    game_.Reseed(noops_);
  }

  void Render(uint8_t* rgb) const {
    // This may draw a screen that was put off, which changes nothing to see.
    config_.title.Paint(const_cast<Game&>(game_).console().Screen(), rgb);
  }

 private:
  void Act(ale::Action action, float strength = 1, bool wanted = false) {
    const int32_t reward = game_.Act(action, strength, wanted && frames_);
    raw_reward_ += reward;
    score_ += reward;
  }

  // The no-ops and the press of fire. Returns whether the game ended meanwhile.
  bool PlayOpening() {
    const bool ale = config_.protocol == Protocol::kAle;
    const bool fires = config_.fires_on_reset;
    int noops = noops_.Below(std::max(config_.noop_max, 1)) - fires;
    if (!ale && config_.noop_max > 0) ++noops;
    bool restarted = false;
    if (fires && ale) Act(ale::PLAYER_A_FIRE);
    for (; noops > 0; --noops) {
      Act(ale::PLAYER_A_NOOP);
      if (!game_.over()) continue;
      game_.Restart();
      restarted = true;
    }
    if (fires && !ale) Act(ale::PLAYER_A_FIRE);
    return restarted;
  }

  bool LostLife() const {
    return config_.episodic_life && 0 < game_.lives() && game_.lives() < lives_;
  }

  // A radius, an angle and a press.
  ale::Action JoystickAt(const float* polar) const {
    const float x = polar[0] * std::cos(polar[1]);
    const float y = polar[0] * std::sin(polar[1]), least = config_.threshold;
    return Controls::ActionOf(
        (x < -least) * Controls::kLeft | (x > least) * Controls::kRight |
        (y < -least) * Controls::kDown | (y > least) * Controls::kUp |
        (polar[2] > least) * Controls::kFire);
  }

  void PushFirstFrame(bool is_new_game) {
    frames_->PushScreen(game_.console().Screen());
    if (config_.protocol == Protocol::kAle) {
      frames_->ZeroOlder();
    } else if (is_new_game) {
      frames_->RepeatNewest();
    }
  }

  void PushLastFrames() {
    if (!frames_) return;
    Console& console = game_.console();
    config_.pools_two_frames ? frames_->PushLastTwo(console)
                             : frames_->PushScreen(console.Screen());
  }

  // ale-py does not look at the frame that ends an episode. So it pools the
  // frame before, if it got so far, with the image of the last step.
  void StepAsAle(const Row& row) {
    const float* polar = config_.continuous ? row.Field<float>(0) : nullptr;
    const ale::Action action =
        polar ? JoystickAt(polar) : config_.actions[*row.Field<int32_t>(0)];
    const bool pools = config_.pools_two_frames;
    for (int left = config_.frame_skip; left > 0; --left) {
      Act(action, polar ? polar[0] : 1, left <= 1 + pools);
      if (++played_frames_ >= config_.frame_limit || game_.over() ||
          LostLife()) {
        if (!frames_) return;
        if (left > 1 || !pools) return frames_->PushAgain();
        return frames_->PushWithLastPooled(game_.console().EarlierScreen());
      }
    }
    PushLastFrames();
  }

  void StepAsEnvPool(const Row& row) {
    played_frames_ += config_.counts_steps;
    const ale::Action action = config_.actions[*row.Field<int32_t>(0)];
    for (int left = config_.frame_skip; left > 0; --left) {
      Act(action, 1, left <= 2);
      if (!game_.over() || left == 1) continue;
      if (!frames_) return;
      if (left > 2) return frames_->PushAgain();
      return frames_->PushScreen(game_.console().Screen());
    }
    PushLastFrames();
  }

  const Config& config_;
  Game game_;
  std::optional<FrameStack> frames_;  // none where the RAM is observed
  Twister noops_;
  // The game's score, and how much of it episode_return has.
  int64_t score_ = 0, counted_score_ = 0;
  int32_t raw_reward_ = 0, played_frames_ = 0, lives_ = 0;
  // The last episode ended by a lost life alone.
  bool game_goes_on_ = false;
};

// "tic_tac_toe_3d" is TicTacToe3D to ale-py, and TicTacToe3d to EnvPool.
std::string IdOf(const std::string& rom_name, Protocol protocol) {
  const bool ale = protocol == Protocol::kAle;
  std::string id = ale ? "ALE/" : "";
  char before = '_';
  for (const char letter : rom_name) {
    const bool starts_word = before == '_' || (ale && std::isdigit(before));
    if (letter != '_') id += starts_word ? std::toupper(letter) : letter;
    before = letter;
  }
  return id + "-v5";
}

}  // namespace

void RegisterGame(const std::string& rom_name) {
  // Never freed, since a daemon thread may still step when the process exits.
  static auto& tasks = *new std::deque<Register<Objects<Env>>>;
  for (const Protocol protocol : {Protocol::kAle, Protocol::kEnvPool}) {
    const int32_t max_steps = protocol == Protocol::kAle ? 0 : 27000;
    tasks.emplace_back(TaskFacts{.id = IdOf(rom_name, protocol),
                                 .max_episode_steps = max_steps,
                                 .attributes = {{"game", rom_name}}},
                       protocol, rom_name);
  }
}

}  // namespace ep2::atari
