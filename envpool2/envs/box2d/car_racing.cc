// A lap of a random track, driven from pixels.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "envpool2/envs/box2d/race.h"
#include "envpool2/envs/box2d/simulation.h"
#include "envpool2/family.h"

namespace ep2::box2d {
namespace {

constexpr int kMostTiles = 1016;  // A track has about 300.
constexpr SceneLimits kLimits = {.fixtures = kMostTiles + 8,
                                 .moving_fixtures = 8,
                                 .moving_bodies = 5,
                                 .contacts = 320,
                                 .contact_points = 0};

// Returns the size of the object's snapshot.
template <typename T>
size_t Describe(T& object, Archive::Layout& layout) {
  Archive archive = Archive::Describing(layout);
  object.Snapshot(archive);
  return archive.size();
}

// The name, dtype and shape of each field of a body. A race's bodies have no
// fixed place in its snapshot, so the renderer is told their form instead.
std::vector<OptionValue> BodyFields() {
  BodyState body;
  Archive::Layout layout;
  Describe(body, layout);
  std::vector<OptionValue> fields;
  for (const Archive::Layout::Entry& entry : layout.entries) {
    fields.push_back(std::vector<OptionValue>{
        entry.path, DtypeName(entry.dtype), entry.shape});
  }
  return fields;
}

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
          continuous(spec.BoolOption("continuous", true)) {
      Declare(spec, kLimits);
      spec.BoolOption("verbose", false);  // Nothing is printed either way.
      spec.ResetOption("randomize", 1);
      spec.Observation(Box(EP2_UINT8, {kImageSide, kImageSide, 3}, {0}, {255}));
      spec.Action(continuous ? Box(EP2_FLOAT32, {3}, {-1, 0, 0}, {1, 1, 1})
                             : Discrete(5));
      spec.StepInfo("lap_finished", EP2_BOOL);
    }

    double lap_share;
    bool random_colors, continuous;
  };

  explicit CarRacing(const Config& config)
      : Simulation(/*gravity=*/0, kLimits), config_(config) {}

  void Reset(const Start& start) {
    if (start.seed) {
      Reseed(*start.seed);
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
                        {.is_sensor = true});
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

  void SnapshotOwn(Archive& archive) override {
    archive.Each("road_colors", Colors::kShades, [&](int shade) {
      archive.Field("rgb", race_.colors.road[shade]);
    });
    archive.Field("field_color", race_.colors.field);
    archive.Field("grass_color", race_.colors.grass);
    archive.Field("seconds", race_.seconds);
    archive.Field("shown_score", race_.shown_score);
    archive.Field("score", score_);
    archive(paid_, has_lapped_, has_finished_);
    archive.Field("car", race_.car);
  }

  // The scene follows a byte for each tile, so its place varies with the track.
  void SnapshotScene(Archive& archive) override {
    static const size_t scene_bytes = [&] {
      Archive::Layout unused;
      return Describe(scene_, unused);
    }();
    const int64_t room = kMostTiles + scene_bytes;
    if (!archive.saving() && !archive.loading()) {
      std::vector<uint8_t> unused(room);
      return archive.Field("tiles_and_scene", unused);
    }
    archive.Variable(
        room,
        [&](ByteWriter& out) {
          out.PutBytes(race_.tile_states.data(), race_.tile_states.size());
          std::vector<uint8_t> scene(scene_bytes);
          Archive::Save(scene_, scene.data(), scene_bytes);
          out.PutBytes(scene.data(), scene_bytes);
        },
        [&](ByteReader& in) {
          num_visited_ = 0;
          for (TileState& state : race_.tile_states) {
            state = TileState{in.TakeBelow<uint8_t>(kVisited + 1, "tile")};
            num_visited_ += state == kVisited;
          }
          Archive::Load(scene_, in.TakeBytes(scene_bytes), scene_bytes);
        });
  }

  const Config& config_;
  Race race_;
  double score_ = 0;
  double paid_ = 0;  // the score that the rewards so far add up to
  size_t num_visited_ = 0;
  bool has_lapped_ = false, has_finished_ = false;
};

const Register<Objects<CarRacing>> car_racing({.id = "CarRacing-v3",
                                               .max_episode_steps = 1000,
                                               .reward_threshold = 900,
                                               .render_fps = kFramesPerSecond,
                                               .attributes = {{"body_fields",
                                                               BodyFields()}}});

}  // namespace
}  // namespace ep2::box2d
