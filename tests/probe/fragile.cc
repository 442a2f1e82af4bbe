// A task that has every optional function and allocates in each. It refuses
// some values only after it has taken them.
#include <new>
#include <stdexcept>
#include <vector>

#include "envpool2/family.h"
#include "envpool2/objects.h"
#include "envpool2/random.h"

namespace {

constexpr double kRefused = 13, kTooLarge = 14;

class Fragile {
 public:
  struct Config {
    explicit Config(ep2::Spec& spec) {
      spec.Observation(ep2::Box(EP2_FLOAT64, {}, {-1e9}, {1e9}));
      spec.Action(ep2::Discrete(3));
      spec.Param("gain", {}, {1}, 0, 100);
      spec.Frame(1, 1);
      spec.TileMultiple(4);
    }
  };

  explicit Fragile(const Config&) { Allocate(); }

  void Reset(const ep2::Start& start) {
    Allocate();
    if (start.seed) Reseed(*start.seed);
    position_ = generator_.Random();
  }

  // Action 1 throws, and action 2 runs out of memory.
  ep2::Outcome Advance(const ep2::Row& row) {
    Allocate();
    const int32_t action = *row.Field<int32_t>(0);
    if (action > 0) Check(action == 1 ? kRefused : kTooLarge);
    position_ += gain_ * generator_.Random();
    return {gain_};
  }

  void Observe(const ep2::Row& row) const {
    Allocate();
    *row.Field<double>(0) = position_;
  }

  void Snapshot(ep2::Archive& archive) {
    Allocate();
    archive.Field("generator", generator_);
    archive.Field("position", position_, archive.kWritable);
  }

  void Refresh() { Check(position_); }
  void Reseed(const ep2_seed& seed) { generator_.Seed(seed); }
  void SetParams(const double* values) { Check(gain_ = values[0]); }
  void Render(uint8_t* rgb) const {
    Allocate();
    rgb[0] = 1;
  }

 private:
  void Allocate() const { block_ = std::vector<char>(64); }

  void Check(double value) const {
    Allocate();
    if (value == kRefused)
      throw std::invalid_argument("that is an unlucky one");
    if (value == kTooLarge) throw std::bad_alloc();
  }

  ep2::Pcg64 generator_;
  double position_ = 0, gain_ = 1;
  mutable std::vector<char> block_;
};

const ep2::Register<ep2::Objects<Fragile>> fragile({"Fragile-v0"});

}  // namespace
