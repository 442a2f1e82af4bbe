// A plugin that uses all that the extension offers. Its later release, built
// with -DLATER, gains options, a parameter, info and a field of the snapshot.
#include <algorithm>
#include <array>
#include <vector>

#include "envpool2/family.h"
#include "envpool2/objects.h"
#include "envpool2/random.h"

namespace {

#ifdef LATER
constexpr bool kIsLater = true;
#else
constexpr bool kIsLater = false;
#endif

class Garden {
 public:
  struct Config {
    explicit Config(ep2::Spec& spec) {
      if (kIsLater)
        spec.Option("frost", 0,
                    [](const auto& given) { return given.AsReal(); });
      rain = spec.RealsOption("rain", {0, 1});
      spec.AnyOption("notes");
      spec.Frame(2, spec.IntOption("width", 3, 1, 64));
      spec.NotInState("width");
      spec.TileMultiple(spec.IntOption("lanes", 1, 1, 256));
      spec.NotInState("lanes");
      spec.MaxEpisodeSteps(spec.IntOption("days", 5, 0, 100));
      spec.RenderFps(7);
      spec.Observation(ep2::Box(EP2_FLOAT64, {3}), "heights");
      spec.Observation(ep2::Box(EP2_FLOAT64, {}), "total");
      spec.Action(ep2::Discrete(3), "bed");
      spec.Action(ep2::Box(EP2_FLOAT32, {1}, {0}, {1}), "water");
      spec.Info("observations", EP2_INT64);
      if (kIsLater) spec.Info("age", EP2_INT32);
      if (spec.BoolOption("own_return", false))
        spec.Info("episode_return", EP2_FLOAT32);
      spec.Param(kIsLater ? "vigour" : "growth", {}, {1});
      if (kIsLater) spec.Param("decay", {}, {0});
      spec.StateVersion(kIsLater);
    }

    void Upgrade(int, ep2::ByteReader& stored,
                 ep2::ByteWriter& upgraded) const {
      upgraded.Put(stored.Take<double>());  // growth
      upgraded.Put(0.0);                    // decay
      const size_t snapshot = stored.left();
      upgraded.PutBytes(stored.TakeBytes(snapshot), snapshot);
      upgraded.Put(int32_t{100});  // age
    }

    std::vector<double> rain;
  };

  explicit Garden(const Config& config) : config_(config) {}

  void Reset(const ep2::Start& start) {
    if (start.seed) Reseed(*start.seed);
    heights_ = {generator_.Random(), 0, 0};
    Refresh();
  }

  ep2::Outcome Advance(const ep2::Row& action) {
    bed_ = *action.Field<int32_t>(0);
    const double rain = generator_.Uniform(config_.rain[0], config_.rain[1]);
    heights_[bed_] += growth_ * (rain + *action.Field<float>(1));
    ++age_;
    Refresh();
    return {total_, heights_[bed_] > 2 ? uint8_t{EP2_TERMINATED} : uint8_t{0}};
  }

  void Observe(const ep2::Row& fields) const {
    std::copy(heights_.begin(), heights_.end(), fields.Field<double>(0));
    *fields.Field<double>(1) = total_;
    if (kIsLater) *fields.Field<int32_t>(3) = age_;
    // Only where a test asks for it, since it is no part of the state.
    if (config_.rain[1] == 0) *fields.Field<int64_t>(2) = ++observations_;
  }

  void Snapshot(ep2::Archive& archive) {
    archive.Field("generator", generator_);
    archive.Group("plants", [&] {
      archive.Field("heights", heights_, archive.kWritable);
      archive.Limit(-100, 100);
      archive.Field("total", total_, archive.kReadable);
    });
    archive.Bounded<uint8_t>("bed", bed_, 0, 2, archive.kWritable);
    if (kIsLater) archive.Field("age", age_, archive.kReadable);
  }

  void Refresh() { total_ = heights_[0] + heights_[1] + heights_[2]; }
  void Reseed(const ep2_seed& seed) { generator_.Seed(seed); }
  void SetParams(const double* values) { growth_ = values[0]; }
  void Render(uint8_t* rgb) const { rgb[1] = static_cast<uint8_t>(10 + bed_); }

 private:
  const Config& config_;
  ep2::Pcg64 generator_;
  std::array<double, 3> heights_{};
  double total_ = 0, growth_ = 1;
  int32_t bed_ = 0, age_ = 0;
  mutable int64_t observations_ = 0;
};

// Each env's reward is the size of the tile that it was stepped in.
class TileSizes : public ep2::Objects<Garden> {
 public:
  using Objects::Objects;

  void Advance(const ep2_tile& tile, const ep2_advance_args& args) {
    Objects::Advance(tile, args);
    std::fill_n(args.reward, tile.count, tile.count);
  }
};

// Shows each env's total with the other sign.
class Mirrored : public ep2::Objects<Garden> {
 public:
  using Objects::Objects;

  void Observe(const ep2_tile& tile, void* const* fields) const {
    Objects::Observe(tile, fields);
    for (int row = 0; row < tile.count; ++row)
      static_cast<double*>(fields[1])[row] *= -1;
  }
};

const ep2::Register<Mirrored> mirrored({.id = "Mirrored-v0"});
const ep2::Register<ep2::Objects<Garden>> garden({.id = "Garden-v0"});
const ep2::Register<TileSizes> tile_sizes({.id = "TileSizes-v0"});

}  // namespace
