// The options that have a task drawn by our own renderer, as its observation or
// for `render`.
#ifndef ENVPOOL2_SIM_MUJOCO_PIXELS_H_
#define ENVPOOL2_SIM_MUJOCO_PIXELS_H_

#include <mujoco/mujoco.h>

#include <functional>
#include <memory>
#include <vector>

#include "envpool2/row.h"
#include "envpool2/sim/mujoco/options.h"
#include "envpool2/sim/mujoco/raster/renderer.h"
#include "envpool2/spec.h"

namespace ep2::physics {

using raster::Posture;

// The model's camera of this index or name, or for -1 its default free camera.
mjvCamera CameraOf(const mjModel& model, const OptionValue& id);

// A pool has one. It keeps nothing for an env.
class Pixels {
 public:
  struct OwnField {
    const char* key;  // "" if it is the task's only one
    Space space;
  };

  // Declares from_pixels, pixels_only, depth, renderer, width and height.
  // `format` has the size of frames that are not observations. The camera is
  // asked for only if something is to be drawn here.
  Pixels(Spec& spec, const mjModel& model, FrameFormat format,
         const std::function<mjvCamera()>& camera);

  // Declares the task's own observation, the pixels, or both.
  void DeclareObservation(Spec& spec, std::vector<OwnField> own);

  // The place in a Row of a field that has this one without pixels, or -1 if
  // the pixels replace it.
  int PlaceOf(int field) const {
    if (field >= num_own_) return field - num_own_ + num_shown_ + num_images_;
    return field < num_shown_ ? field : -1;
  }

  bool are_observed() const { return num_images_ > 0; }

  // Both take the env's own model. The first needs are_observed().
  void Observe(const Row& fields, const mjModel& model,
               const Posture& posture) const;
  void Render(uint8_t* rgb, const mjModel& model, const Posture& posture) const;

 private:
  FrameFormat format_;
  bool shows_own_;
  // The observation has the own fields that are shown, then pixels and depth.
  int num_own_ = 0, num_shown_ = 0, num_images_;
  std::unique_ptr<const raster::Renderer> renderer_;
};

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_PIXELS_H_
