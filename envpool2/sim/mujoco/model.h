// The compiled model that all envs of a pool share.
#ifndef ENVPOOL2_SIM_MUJOCO_MODEL_H_
#define ENVPOOL2_SIM_MUJOCO_MODEL_H_

#include <mujoco/mujoco.h>

#include <memory>
#include <string>
#include <vector>

namespace ep2::physics {

// The bound of frame_skip.
inline constexpr int kMostFrames = 10'000;

// Names of arrays of mjModel or mjData.
using ArrayNames = std::vector<std::string>;

struct Deleter {
  void operator()(mjModel* model) const { mj_deleteModel(model); }
  void operator()(mjSpec* spec) const { mj_deleteSpec(spec); }
  void operator()(mjData* data) const { mj_deleteData(data); }
};
using Model = std::unique_ptr<mjModel, Deleter>;
using Data = std::unique_ptr<mjData, Deleter>;

// The tests compare the built-in models with their references, so only those
// are tuned: relieved of the work of mj_step that changes no bit of the result.
enum class Tuning { kNone, kSkipNeedlessWork };

// Compiles the file, or `xml` as if it were that file's text.
Model Compile(const std::string& path, const std::string& xml, Tuning tuning);

// Whether time, qpos, qvel, act and qacc_warmstart are all that the model
// carries from one step to the next.
bool HasPlainState(const mjModel& model);

// A view of the same arrays, with more mjtDisableBit flags.
inline mjModel Disabling(int flags, mjModel model) {
  model.opt.disableflags |= flags;
  return model;
}

// A geom_sameframe in which each geom that cannot collide is at its body's
// frame. Its pose is then a mere copy.
std::vector<mjtByte> SameFramesUnlessColliding(const mjModel& model);

// Throws if there is no such name.
int IdOf(const mjModel& model, mjtObj type, const std::string& name);

Data MakeData(const mjModel& model);

// What an mjData takes once it has run. Most of its arena is never touched.
int64_t ResidentBytesOf(const mjData& data, const mjModel& model);
inline int64_t ResidentBytesOfData(const mjModel& model) {
  return ResidentBytesOf(*MakeData(model), model);
}

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_MODEL_H_
