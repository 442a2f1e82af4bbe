// PettingZoo's Atari games: their common options and their episodes.
#include <algorithm>
#include <deque>
#include <string>
#include <vector>

#include "envpool2/agents.h"
#include "envpool2/envs/atari/emulator/match.h"
#include "envpool2/envs/atari/match_variants.h"
#include "envpool2/envs/atari/options.h"
#include "envpool2/envs/atari/player_view.h"
#include "envpool2/family.h"
#include "envpool2/random.h"

namespace ep2::atari {
namespace {

class MatchEnv {
 public:
  struct Config {
    Config(Spec& spec, const Variant& variant)
        : rules(MatchRulesOf(variant.rom)),
          title(rules.rom, spec.TextOption("rom_path", ""), rules.md5),
          setup(variant.setup(spec)),
          view(spec, title, setup.players),
          actions(rules.actions),
          max_cycles(spec.IntOption("max_cycles", 100000, 1, INT32_MAX)),
          frame_skip(spec.IntOption("frame_skip", 1, 1, 1000)),
          sticky_chance(Fraction(spec, "repeat_action_probability", 0)),
          clips_reward(spec.BoolOption("reward_clip", false)) {
      spec.Internal("rom_path");
      // Python has looked there for the ROM.
      spec.AnyOption("auto_rom_install_path");
      spec.NotInState("auto_rom_install_path");
      if (spec.BoolOption("full_action_space", false)) actions = AllActions();
      std::vector<AgentSpec> agents;
      for (const char* name : {"first_0", "second_0", "third_0", "fourth_0"}) {
        agents.push_back({name, Box(EP2_UINT8, view.shape, {0}, {255}),
                          Discrete(actions.size())});
      }
      agents.erase(agents.begin() + setup.players, agents.end());
      DeclareAgents(spec, agents);
      if (clips_reward) spec.ShapesReward();
      spec.Frame(title.rows(), kScreenWidth);
      // The console's three screens, the pooled one's channels, and the stack.
      spec.AddBytesPerEnv(6 * title.rows() * kScreenWidth + view.bytes);
    }

    const MatchRules& rules;
    const Title title;
    const Match::Setup setup;
    const ViewFormat view;
    std::vector<ale::Action> actions;
    const int32_t max_cycles, frame_skip;
    const double sticky_chance;
    const bool clips_reward;
  };

  explicit MatchEnv(const Config& config)
      : config_(config),
        match_(config.title, config.rules, config.setup),
        view_(config.view),
        players_(config.setup.players) {}

  void Reset(const Start& start) {
    if (start.seed) match_.Load(Twister::From(*start.seed));
    match_.Restart();
    view_.Begin(match_.console());
    frames_ = 0;
    for (size_t i = 0; i < players_.size(); ++i) {
      Player& player = players_[i];
      player.held = 0;
      player.has_ended = false;
      // SuperSuit gives all players a reset's seed, and else unrelated ones.
      player.luck.Seed(start.seed ? *start.seed : NextSeed(player.luck, i));
    }
  }

  void Advance(const Row& action, const AgentOutcomes& outcomes) {
    const int wanted_frames =
        config_.view.observes_ram ? 0 : 1 + config_.view.pools_two_frames;
    for (int left = config_.frame_skip; left > 0; --left) {
      match_.Act(ActionsOf(action.Field<int32_t>(0)), left <= wanted_frames);
      ++frames_;
      if (!Score(outcomes)) break;
    }
    view_.Update(match_.console());
    for (size_t i = 0; i < players_.size() && config_.clips_reward; ++i) {
      outcomes.raw_reward[i] = outcomes.reward[i];
      outcomes.reward[i] = std::clamp(outcomes.reward[i], -1.0, 1.0);
    }
  }

  void Observe(const Row& fields) const {
    view_.Write(console(), fields.Field<uint8_t>(0));
  }

  void Render(uint8_t* rgb) const {
    config_.title.Paint(console().Screen(), rgb);
  }

  void Snapshot(Archive& archive) {
    match_.Snapshot(archive);
    view_.Snapshot(archive);
    archive(frames_);
    for (Player& player : players_) {
      archive(player.luck, player.has_ended);
      archive.Bounded(player.held, 0, config_.actions.size() - 1);
    }
  }

  void Reseed(const ep2_seed& seed) {
    match_.Reseed(Twister::From(seed));
    for (Player& player : players_) player.luck.Seed(seed);
  }

 private:
  struct Player {
    Pcg64 luck;        // whether an action sticks
    uint8_t held = 0;  // the action in force
    bool has_ended = false;
  };

  static ep2_seed NextSeed(Pcg64& generator, uint32_t player) {
    const uint64_t bits = generator.Next();
    return {{static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32),
             player, 0}};
  }

  // Asking for a screen may draw one that was put off, which changes nothing to
  // see.
  Console& console() const { return const_cast<Match&>(match_).console(); }

  // A player who is out takes the first action, which in some games fires.
  Actions ActionsOf(const int32_t* chosen) {
    Actions actions{};
    for (size_t i = 0; i < players_.size(); ++i) {
      Player& player = players_[i];
      const bool sticks = config_.sticky_chance > 0 && frames_ > 0 &&
                          player.luck.Random() < config_.sticky_chance;
      if (!sticks) player.held = chosen[i];
      if (player.has_ended) player.held = 0;
      actions[i] = config_.actions[player.held];
    }
    return actions;
  }

  // Adds the last frame's results. Returns whether anybody plays on.
  bool Score(const AgentOutcomes& outcomes) {
    const Scoreboard& board = match_.board();
    bool goes_on = false;
    for (size_t i = 0; i < players_.size(); ++i) {
      if (players_[i].has_ended) continue;
      outcomes.reward[i] += board.rewards[i];
      if (board.over || board.out[i]) outcomes.ending[i] |= EP2_TERMINATED;
      if (frames_ >= config_.max_cycles) outcomes.ending[i] |= EP2_TRUNCATED;
      players_[i].has_ended = outcomes.ending[i] != 0;
      goes_on |= !players_[i].has_ended;
    }
    return goes_on;
  }

  const Config& config_;
  Match match_;
  PlayerView view_;
  std::vector<Player> players_;
  int32_t frames_ = 0;
};

[[maybe_unused]] const bool registered = [] {
  // Never freed, since a daemon thread may still step when the process exits.
  auto& tasks = *new std::deque<Register<AgentObjects<MatchEnv>>>;
  for (const Variant& variant : Variants()) {
    tasks.emplace_back(
        TaskFacts{.id = std::string("PettingZoo/") + variant.name,
                  .render_fps = 60,
                  .attributes = {{"multi_agent", true}, {"game", variant.rom}}},
        variant);
  }
  return true;
}();

}  // namespace
}  // namespace ep2::atari
