// What the Box2D tasks share: a scene built from a generator, and snapshots.
#ifndef ENVPOOL2_ENVS_BOX2D_SIMULATION_H_
#define ENVPOOL2_ENVS_BOX2D_SIMULATION_H_

#include <array>
#include <optional>

#include "envpool2/archive.h"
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
  static void Declare(Spec& spec, const SceneLimits& limits) {
    spec.AddBytesPerEnv(sizeof(b2World) + 8 * b2_chunkSize +
                        kBytesPerFixture * limits.fixtures);
  }

  __attribute__((flatten)) void Snapshot(Archive& archive) {
    if (scene_.is_damaged()) level_.reset();
    Generator level = archive.saving() ? level_.value() : Generator();
    archive.Field("level", level);
    if (archive.loading() && !(level_ && BytesOf(*level_) == BytesOf(level))) {
      generator_ = level;
      scene_.Renew();
      BuildLevel();
    }
    archive.Field("generator", generator_);
    SnapshotOwn(archive);
    SnapshotScene(archive);
  }

  void Reseed(const ep2_seed& seed) { generator_.Seed(seed); }

 protected:
  Simulation(double gravity, const SceneLimits& limits)
      : scene_(gravity, limits, *this) {}

  // Adds a level and the vehicle to the empty scene.
  virtual void Build() = 0;
  virtual void SnapshotOwn(Archive& archive) = 0;
  virtual void SnapshotScene(Archive& archive) { scene_.Snapshot(archive); }

  __attribute__((noinline)) void BuildLevel() {
    level_.reset();
    const Generator level = generator_;
    Build();
    level_ = level;
  }

  Scene scene_;
  Generator generator_;

 private:
  static constexpr size_t kBytesPerFixture = 1024;

  // For comparing generators, whose padding may differ.
  static std::array<uint8_t, sizeof(Generator)> BytesOf(
      const Generator& generator) {
    std::array<uint8_t, sizeof(Generator)> bytes;
    ByteWriter out(bytes.data(), bytes.size());
    generator.Save(out);
    return bytes;
  }

  std::optional<Generator> level_;
};

}  // namespace ep2::box2d

#endif  // ENVPOOL2_ENVS_BOX2D_SIMULATION_H_
