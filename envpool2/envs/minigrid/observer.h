// What an env shows of its world: the observation, the info and frames.
#ifndef ENVPOOL2_ENVS_MINIGRID_OBSERVER_H_
#define ENVPOOL2_ENVS_MINIGRID_OBSERVER_H_

#include <cstdint>
#include <cstring>

#include "envpool2/envs/minigrid/tiles.h"
#include "envpool2/envs/minigrid/world.h"
#include "envpool2/row.h"
#include "envpool2/spec.h"

namespace ep2::minigrid {

class Observer {
 public:
  struct Defaults {
    int width, height;
    int mission_bytes;
    bool see_through_walls = false;
  };

  // Declares the options and the spaces.
  Observer(Spec& spec, Defaults defaults);

  int margin() const { return view_size_ - 1; }

  // Inlined, so that a constant `mission_bytes` is copied in a few moves.
  __attribute__((always_inline)) void Observe(const World& world,
                                              size_t mission_bytes,
                                              const Row& fields) const {
    uint8_t* image = fields.Field<uint8_t>(image_only_ ? 0 : 1);
    if (image_ == kPartial) {
      Encode(world, image);
    } else {
      Draw(world, image_, image_tiles_, image);
    }
    if (!image_only_) {
      *fields.Field<int64_t>(0) = world.direction;
      std::memcpy(fields.Field<char>(2), world.mission.data(), mission_bytes);
    }
    if (reports_position_) {
      int32_t* position = fields.Field<int32_t>(image_only_ ? 1 : 3);
      position[0] = world.agent.x;
      position[1] = world.agent.y;
    }
  }

  void Render(const World& world, uint8_t* rgb) const {
    Draw(world, frame_, frame_tiles_, rgb);
  }

 private:
  enum Image { kPartial, kFull, kRgb, kRgbPartial };

  // The agent's view.
  void Encode(const World& world, uint8_t* image) const;
  // Any image but kPartial.
  void Draw(const World& world, Image image, const Tiles& tiles,
            uint8_t* to) const;

  const bool through_walls_;
  const int view_size_;
  const bool highlights_;
  const Tiles frame_tiles_;
  const Image frame_;
  const bool reports_position_;
  const Image image_;
  const bool image_only_;
  const Tiles image_tiles_;
};

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_OBSERVER_H_
