#include "envpool2/envs/atari/options.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>

namespace ep2::atari {
namespace {

template <typename T>
T Either(Protocol protocol, T ale, T envpool) {
  return protocol == Protocol::kAle ? ale : envpool;
}

// ale-py's way to ask for `usual` is None, and EnvPool's is -1. Both are taken.
int Choice(Spec& spec, Protocol protocol, const char* name,
           const std::vector<unsigned>& valid, int usual) {
  const OptionValue unset = Either<OptionValue>(protocol, {}, -1);
  const OptionValue option =
      spec.Option(name, unset, [&](const OptionValue& given) {
        return given.is_none() || given.AsInt() == -1 ? unset : given;
      });
  const int64_t chosen = option.is_none() ? -1 : option.AsInt();
  if (chosen == -1) return usual;
  if (std::count(valid.begin(), valid.end(), chosen)) return chosen;
  std::string list;
  for (unsigned each : valid) {
    list += (list.empty() ? "" : ", ") + std::to_string(each);
  }
  throw std::invalid_argument("this game has no " + std::string(name) + " " +
                              std::to_string(chosen) + "; it has " + list);
}

Game::Setup SetupOf(Spec& spec, Protocol protocol, const Title& title) {
  const auto rules = title.NewRules();
  return {.mode = Choice(spec, protocol, "mode", rules->getAvailableModes(),
                         rules->getDefaultMode()),
          .difficulty = Choice(spec, protocol, "difficulty",
                               rules->getAvailableDifficulties(), 0),
          .sticky_chance = static_cast<float>(Fraction(
              spec, "repeat_action_probability", Either(protocol, 0.25, 0.0)))};
}

// Declares nothing: stored rows need a new option to come after the old ones.
bool AsksForRam(const Spec& spec) {
  const std::optional<OptionValue> given = spec.Given("obs_type");
  if (!given || given->AsText() == "image") return false;
  if (given->AsText() == "ram") return true;
  throw std::invalid_argument(
      "obs_type must be 'image' or 'ram', got " + given->Show() +
      "; an image's colour is chosen by grayscale, or by gray_scale for an id "
      "without 'ALE/'");
}

FrameFormat FormatOf(Spec& spec, Protocol protocol, const Title& title,
                     bool observes_ram, bool pools_two_frames) {
  const bool ale = protocol == Protocol::kAle;
  const int height = spec.IntOption("img_height", 84, 1, 1024);
  const int width = spec.IntOption("img_width", 84, 1, 1024);
  const int depth = spec.IntOption("stack_num", observes_ram ? 1 : 4, 1, 256);
  if (observes_ram && depth > 1) {
    throw std::invalid_argument(
        "stack_num stacks images: with obs_type='ram', use frame_stack");
  }
  const bool gray = spec.BoolOption(ale ? "grayscale" : "gray_scale", true);
  const bool by_area = ale || spec.BoolOption("use_inter_area_resize", true);
  const Palette& palette = title.palette();
  std::vector<Palette::Channel> palettes{palette.gray};
  if (!gray) palettes.assign(palette.rgb, palette.rgb + 3);
  const int rows = ale ? title.rows() : 210;  // EnvPool crops taller screens.

  std::vector<int64_t> shape{depth, height, width};
  if (!gray && ale) shape.push_back(3);
  if (!gray && !ale) shape[0] *= 3;
  if (observes_ram) shape = {kRamBytes};
  spec.Observation(Box(EP2_UINT8, shape, {0}, {255}));
  return {.screen_rows = rows,
          .height = height,
          .width = width,
          .depth = depth,
          .channels_last = ale && !gray,
          .keeps_pooled = ale && pools_two_frames,
          .palettes = palettes,
          .resizer = Resizer(
              rows, height, width,
              by_area ? Resizer::Filter::kArea : Resizer::Filter::kLinear)};
}

}  // namespace

double Fraction(Spec& spec, const char* name, double usual) {
  const double value = spec.RealOption(name, usual);
  if (0 <= value && value <= 1) return value;
  throw std::invalid_argument(std::string(name) + " must be from 0 to 1, got " +
                              std::to_string(value));
}

Options::Options(Spec& spec, Protocol protocol, const std::string& rom_name)
    : protocol(protocol),
      title(rom_name, spec.TextOption("rom_path", "")),
      setup(SetupOf(spec, protocol, title)),
      frame_skip(spec.IntOption(Either(protocol, "frameskip", "frame_skip"), 4,
                                1, 1000)),
      noop_max(spec.IntOption("noop_max", 30, 0, 10000)),
      observes_ram(AsksForRam(spec)),
      pools_two_frames(
          (protocol != Protocol::kAle || spec.BoolOption("maxpool", true)) &&
          frame_skip > 1),
      format(FormatOf(spec, protocol, title, observes_ram, pools_two_frames)),
      episodic_life(spec.BoolOption("episodic_life", false)),
      clips_reward(
          spec.BoolOption(Either(protocol, "reward_clipping", "reward_clip"),
                          protocol == Protocol::kAle)),
      shows_ram(spec.BoolOption("ram_info", false)) {
  spec.Internal("rom_path");
  const char* flags_life =
      Either(protocol, "life_loss_info", "zero_discount_on_life_loss");
  if (spec.BoolOption(flags_life, false)) {
    throw std::invalid_argument(
        std::string(flags_life) +
        " must be False: use episodic_life, or watch info['lives']");
  }
  if (protocol == Protocol::kAle) {
    frame_limit =
        spec.IntOption("max_num_frames_per_episode", 108000, 1, INT32_MAX);
    continuous = spec.BoolOption("continuous", false);
    threshold = Fraction(spec, "continuous_action_threshold", 0.5);
  } else if (int steps = spec.IntOption("max_game_steps", 0, 0, INT32_MAX)) {
    frame_limit = steps;
    counts_steps = true;
  }
  const auto rules = title.NewRules();
  const bool full = spec.BoolOption("full_action_space", false) || continuous;
  actions = full ? rules->getAllActions() : rules->getMinimalActionSet();
  // Even the full sets of Skiing and Lost Luggage lack the actions that fire.
  if (spec.BoolOption("pads_actions", false) && full) {
    actions.resize(ale::PLAYER_A_DOWNLEFTFIRE + 1, ale::PLAYER_A_NOOP);
  }
  spec.Internal("pads_actions");
  fires_on_reset =
      spec.BoolOption("use_fire_reset", true) &&
      std::count(actions.begin(), actions.end(), ale::PLAYER_A_FIRE);
  constexpr float kPi = 3.14159265358979323846;
  spec.Action(continuous ? Box(EP2_FLOAT32, {3}, {0, -kPi, 0}, {1, kPi, 1})
                         : Discrete(actions.size()));
  spec.TextOption("obs_type", "image");
}

}  // namespace ep2::atari
