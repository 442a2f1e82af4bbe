// A C++ env in one file: walk to the end of a slippery corridor.
// docs/guide/custom-envs.md has the command that builds it.
#include <algorithm>

#include "envpool2/family.h"
#include "envpool2/objects.h"
#include "envpool2/random.h"

class Corridor {
 public:
  // Declares the task. All envs of a pool share it.
  struct Config {
    explicit Config(ep2::Spec& spec)
        : length(spec.IntOption("length", 10, 1, 1000)),
          rewards(spec.RealsOption("rewards", {-0.01, 1})) {
      spec.Observation(ep2::Box(EP2_FLOAT32, {1}, {0}, {1}));
      spec.Action(ep2::Discrete(2));
      spec.Info("position", EP2_INT64);
      spec.Param("slip", {}, {kSlip}, 0, 1);
      spec.Frame(kCellPixels, (length + 1) * kCellPixels);
    }
    int64_t length;
    std::vector<double> rewards;  // for a step, and for the last one
  };

  explicit Corridor(const Config& config) : config_(config) {}

  void Reset(const ep2::Start& start) {
    if (start.seed) Reseed(*start.seed);
    position_ = 0;
  }

  ep2::Outcome Advance(const ep2::Row& action) {
    const bool slips = generator_.Random() < slip_;
    const bool forward = (*action.Field<int32_t>(0) == 1) != slips;
    position_ =
        std::clamp<int64_t>(position_ + (forward ? 1 : -1), 0, config_.length);
    if (position_ == config_.length)
      return {config_.rewards[1], EP2_TERMINATED};
    return {config_.rewards[0]};
  }

  void Observe(const ep2::Row& fields) const {
    *fields.Field<float>(0) = static_cast<float>(position_) / config_.length;
    *fields.Field<int64_t>(1) = position_;
  }

  // The rest is optional.

  // Gives saved states, and the field "position" that users may read and set.
  void Snapshot(ep2::Archive& archive) {
    archive.Field("generator", generator_);
    archive.Bounded("position", position_, 0, config_.length,
                    archive.kWritable);
    int64_t spare = 0;  // Stored rows have room for one more number.
    archive(spare);
  }

  void Reseed(const ep2_seed& seed) { generator_.Seed(seed); }
  void SetParams(const double* values) { slip_ = values[0]; }

  // A white square on the black frame.
  void Render(uint8_t* rgb) const {
    const int64_t cell = 3 * kCellPixels, line = (config_.length + 1) * cell;
    for (int y = 0; y < kCellPixels; ++y) {
      std::fill_n(rgb + y * line + position_ * cell, cell, 255);
    }
  }

 private:
  static constexpr double kSlip = 0.1;
  static constexpr int kCellPixels = 16;

  const Config& config_;
  ep2::Pcg64 generator_;
  int64_t position_ = 0;
  double slip_ = kSlip;
};

const ep2::Register<ep2::Objects<Corridor>> corridor(
    {.id = "Corridor-v0", .max_episode_steps = 100});
