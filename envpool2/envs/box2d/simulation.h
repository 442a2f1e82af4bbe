// What the Box2D tasks share: a scene built from a generator, and snapshots.
#ifndef ENVPOOL2_ENVS_BOX2D_SIMULATION_H_
#define ENVPOOL2_ENVS_BOX2D_SIMULATION_H_

#include <array>
#include <optional>

#include "envpool2/bytes.h"
#include "envpool2/envs/box2d/scene.h"
#include "envpool2/generator.h"
#include "envpool2/objects.h"
#include "envpool2/spec.h"

namespace ep2::box2d {

// A snapshot names its level by the generator's state before the level was
// drawn. Loading builds that level, unless the slot has it already.
class Simulation : protected b2ContactListener {
 public:
  // Returns the size of a snapshot, of which SaveOwn writes `own_bytes`.
  static size_t Declare(Spec& spec, size_t own_bytes,
                        const SceneLimits& limits) {
    const size_t bytes =
        2 * Generator::kStateBytes + own_bytes + Scene::StateBytes(limits);
    spec.StateBytes(bytes);
    spec.AddBytesPerEnv(sizeof(b2World) + 8 * b2_chunkSize +
                        kBytesPerFixture * limits.fixtures);
    return bytes;
  }

  void Save(uint8_t* bytes) const {
    ByteWriter out(bytes, state_bytes_);
    out.Put(level_.value());
    generator_.Save(out);
    SaveOwn(out);
    scene_.Save(out);
  }

  void Load(const uint8_t* bytes) {
    ByteReader in(bytes, state_bytes_);
    const auto level = ByteReader(in).Take<LevelName>();
    generator_.Load(in);
    if (level != level_) {
      scene_.Renew();
      BuildLevel();
    }
    generator_.Load(in);
    LoadOwn(in);
    scene_.Load(in);
  }

 protected:
  Simulation(size_t state_bytes, double gravity)
      : scene_(gravity, *this), state_bytes_(state_bytes) {}

  // Adds a level and the vehicle to the empty scene.
  virtual void Build() = 0;
  virtual void SaveOwn(ByteWriter& out) const = 0;
  virtual void LoadOwn(ByteReader& in) = 0;

  void BuildLevel() {
    level_.reset();
    LevelName level;
    ByteWriter out(level.data(), level.size());
    generator_.Save(out);
    Build();
    level_ = level;
  }

  Scene scene_;
  Generator generator_;

 private:
  using LevelName = std::array<uint8_t, Generator::kStateBytes>;
  static constexpr size_t kBytesPerFixture = 1024;

  size_t state_bytes_;
  std::optional<LevelName> level_;
};

}  // namespace ep2::box2d

#endif  // ENVPOOL2_ENVS_BOX2D_SIMULATION_H_
