// A lap of a random track, driven from pixels.
#include <algorithm>
#include <cmath>
#include <utility>

#include "envpool2/envs/box2d/race.h"
#include "envpool2/envs/box2d/simulation.h"
#include "envpool2/family.h"

namespace ep2::box2d {
namespace {

constexpr int kMostTiles = 1016;  // A track has about 300.
constexpr SceneLimits kLimits = {kMostTiles + 8, 8, 5, 320, 0};
constexpr size_t kOwnBytes =
    sizeof(Colors) + 4 * 8 + 2 + Car::kStateBytes + kMostTiles;

Colors DrawColors(Generator& generator) {
  Colors colors;
  for (int channel = 0; channel < 3; ++channel) {
    const double level = generator.Uniform(0, 210);
    for (int shade = 0; shade < Colors::kShades; ++shade) {
      colors.road[shade][channel] = level + 0.01 * shade * 255;
    }
  }
  for (uint8_t& level : colors.field) level = generator.Uniform(0, 210);
  colors.grass = colors.field;
  colors.grass[generator.Integers(0, 3)] += 20;
  return colors;
}

class CarRacing : public Simulation {
 public:
  struct Config {
    explicit Config(Spec& spec)
        : lap_share(spec.RealOption("lap_complete_percent", 0.95)),
          random_colors(spec.BoolOption("domain_randomize", false)),
          continuous(spec.BoolOption("continuous", true)),
          state_bytes(Declare(spec, kOwnBytes, kLimits)) {
      spec.BoolOption("verbose", false);  // Nothing is printed either way.
      spec.ResetOption("randomize", 1);
      spec.Observation(Box(EP2_UINT8, {kImageSide, kImageSide, 3}, {0}, {255}));
      spec.Action(continuous ? Box(EP2_FLOAT32, {3}, {-1, 0, 0}, {1, 1, 1})
                             : Discrete(5));
      spec.StepInfo("lap_finished", EP2_BOOL);
    }

    double lap_share;
    bool random_colors, continuous;
    size_t state_bytes;
  };

  explicit CarRacing(const Config& config)
      : Simulation(config.state_bytes, 0), config_(config) {}

  void Reset(const Start& start) {
    if (start.seed) {
      generator_.Seed(*start.seed);
      scene_.Renew();
    }
    if (config_.random_colors && start.options[0] != 0) {
      race_.colors = DrawColors(generator_);
    }
    scene_.Empty(/*newest_ground_first=*/false);
    BuildLevel();
    Move({});
  }

  Outcome Advance(const Row& action) {
    if (config_.continuous) {
      const float* values = action.Field<float>(0);
      Move({-values[0], values[1], values[2]});
    } else {
      constexpr Controls kChoices[] = {
          {}, {-0.6}, {0.6}, {0, 0.2}, {0, 0, 0.8}};
      Move(kChoices[*action.Field<int32_t>(0)]);
    }
    score_ -= 0.1;
    const double reward = score_ - std::exchange(paid_, score_);
    const b2Vec2 place = race_.car.hull->GetPosition();
    if (std::abs(place.x) > kPlayfield || std::abs(place.y) > kPlayfield) {
      return {-100, EP2_TERMINATED};
    }
    has_finished_ = has_lapped_ || num_visited_ == race_.tile_states.size();
    return {reward, has_finished_ ? uint8_t{EP2_TERMINATED} : uint8_t{0}};
  }

  void Observe(const Row& fields) const {
    DrawRace(race_, fields.Field<uint8_t>(0));
    *fields.Field<uint8_t>(1) = has_finished_;
  }

 private:
  void Build() override {
    race_.track = DrawTrack(generator_);
    race_.tile_states.assign(race_.track.tiles.size(), kUntouched);
    for (const Tile& tile : race_.track.tiles) {
      scene_.AddFixture(scene_.AddGround(),
                        Polygon({tile.road.begin(), tile.road.end()}),
                        {0, 0.2, false, /*is_sensor=*/true});
    }
    race_.car = Car(scene_, race_.track.start, race_.track.start_angle);
    race_.seconds = score_ = paid_ = 0;
    num_visited_ = 0;
    has_lapped_ = has_finished_ = false;
  }

  void Move(const Controls& controls) {
    race_.car.Drive(controls);
    scene_.Step();
    race_.seconds += kSecondsPerStep;
    race_.shown_score = score_;  // Before the step's cost, as in Gymnasium.
  }

  void BeginContact(b2Contact* contact) override { Touch(*contact, 1); }
  void EndContact(b2Contact* contact) override { Touch(*contact, -1); }

  void Touch(const b2Contact& contact, int change) {
    const b2Fixture *tile = contact.GetFixtureA(),
                    *part = contact.GetFixtureB();
    if (part->IsSensor()) std::swap(tile, part);
    const size_t index = Scene::IndexOf(tile);
    TileState& state = race_.tile_states[index];
    state = std::max(state, kTouched);
    for (Wheel& wheel : race_.car.wheels) {
      if (wheel.body != part->GetBody()) continue;
      wheel.tiles_touched += change;
      if (std::exchange(state, kVisited) == kVisited) continue;
      const double num_tiles = race_.tile_states.size();
      score_ += 1000 / num_tiles;
      ++num_visited_;
      has_lapped_ |= index == 0 && num_visited_ / num_tiles > config_.lap_share;
    }
  }

  void SaveOwn(ByteWriter& out) const override {
    out.Put(race_.colors);
    out.Put(race_.seconds);
    out.Put(race_.shown_score);
    out.Put(score_);
    out.Put(paid_);
    out.Put(has_lapped_);
    out.Put(has_finished_);
    race_.car.Save(out);
    for (TileState state : race_.tile_states) out.Put(state);
  }

  void LoadOwn(ByteReader& in) override {
    race_.colors = in.Take<Colors>();
    race_.seconds = in.Take<double>();
    race_.shown_score = in.Take<double>();
    score_ = in.Take<double>();
    paid_ = in.Take<double>();
    has_lapped_ = in.TakeFlag();
    has_finished_ = in.TakeFlag();
    race_.car.Load(in);
    num_visited_ = 0;
    for (TileState& state : race_.tile_states) {
      state = TileState{in.TakeBelow<uint8_t>(kVisited + 1, "tile")};
      num_visited_ += state == kVisited;
    }
  }

  const Config& config_;
  Race race_;
  double score_ = 0;
  double paid_ = 0;  // the score that the rewards so far add up to
  size_t num_visited_ = 0;
  bool has_lapped_ = false, has_finished_ = false;
};

const Register<Objects<CarRacing>> car_racing({"CarRacing-v3", 1000, 900,
                                               kFramesPerSecond});

}  // namespace
}  // namespace ep2::box2d
