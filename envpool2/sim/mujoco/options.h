// Declares the options that users do not give, or that only a renderer reads.
#ifndef ENVPOOL2_SIM_MUJOCO_OPTIONS_H_
#define ENVPOOL2_SIM_MUJOCO_OPTIONS_H_

#include <string>

#include "envpool2/spec.h"

namespace ep2::physics {

// Text from the family's Python code. It is empty if that gave none.
std::string InternalText(Spec& spec, const char* name);

struct FrameFormat {
  int width, height;    // the defaults of the options of these names
  double step_seconds;  // between two frames
};
// Returns the format with the size that is in force.
FrameFormat DeclareFrames(Spec& spec, FrameFormat format);

// An option whose value is checked by the renderer that reads it.
OptionValue DeclareRenderOption(Spec& spec, const char* name,
                                OptionValue value = {});

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_OPTIONS_H_
